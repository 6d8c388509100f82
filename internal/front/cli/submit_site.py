"""Lets a job that was written for spark-submit run on the server of `dovetail submit`.

Python imports this file as sitecustomize. PySpark is changed only if and when the job imports it.
"""

import importlib
import os
import shlex
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import submit_decimals
import submit_dicts
import submit_frames
import submit_nulls
import submit_pandas
import submit_pivots

# What a job tells a SparkContext about logs, labels and folders has no bearing on its rows.
IGNORED = {
    "setCheckpointDir",
    "setJobDescription",
    "setJobGroup",
    "setLocalProperty",
    "setLogLevel",
}


class Context:
    """The harmless part of a SparkContext. The rest fails as it does with any Connect server."""

    def __init__(self, session: Any) -> None:
        self._session = session

    def __getattr__(self, name: str) -> Any:
        if name in IGNORED:
            return lambda *args, **kwargs: None
        if name in ("stop", "version"):
            return getattr(self._session, name)
        if name == "appName":
            return self._session.conf.get("spark.app.name", os.path.basename(sys.argv[0]))
        if name == "applicationId":
            return self._session.session_id
        from pyspark.errors import PySparkAttributeError

        raise PySparkAttributeError(
            errorClass="JVM_ATTRIBUTE_NOT_SUPPORTED",
            messageParameters={"attr_name": f"sparkContext.{name}"},
        )


def submit_settings() -> dict[str, str]:
    """Returns the settings in PYSPARK_SUBMIT_ARGS, which a job may set up to its first session."""
    settings = {}
    words = iter(shlex.split(os.environ.get("PYSPARK_SUBMIT_ARGS", "")))
    for word in words:
        flag, _, attached = word.partition("=")
        if flag in ("--conf", "-c"):
            key, _, value = (attached or next(words, "")).partition("=")
            settings[key] = value
        elif flag == "--driver-java-options":
            settings["spark.driver.extraJavaOptions"] = attached or next(words, "")
        elif flag == "--properties-file":
            raise ValueError(
                "--properties-file in PYSPARK_SUBMIT_ARGS is not supported; set SPARK_CONF_DIR"
            )
    return settings


def adapt_builder(module: Any) -> None:
    def forget_urls(builder: Any) -> None:
        builder._options.pop("spark.master", None)
        builder._options.pop("spark.remote", None)

    module.SparkSession.Builder._validate_startup_urls = forget_urls


def adapt_session(module: Any) -> None:
    module.SparkSession.sparkContext = property(Context)
    module.SparkSession.Builder.enableHiveSupport = lambda builder: builder
    submit_nulls.adapt_session(module)
    submit_pandas.adapt_session(module)
    create = module.SparkSession.Builder.create

    def create_with_submit_settings(builder: Any) -> Any:
        builder._options = submit_settings() | builder._options
        return create(builder)

    module.SparkSession.Builder.create = create_with_submit_settings


def adapt_channel(module: Any) -> None:
    """Sends the token as a plain header. As a credential, it costs gRPC a thread for each call."""
    import grpc

    builder = module.DefaultChannelBuilder
    usual_channel = builder.toChannel
    usual_metadata = builder.metadata

    def has_local_token(self: Any) -> bool:
        return self.token is not None and self.host == "localhost" and not self.use_ssl

    def to_channel(self: Any) -> Any:
        if has_local_token(self):
            return self._secure_channel(self.endpoint, grpc.local_channel_credentials())
        return usual_channel(self)

    def metadata(self: Any) -> Any:
        if has_local_token(self):
            return [*usual_metadata(self), ("authorization", f"Bearer {self.token}")]
        return usual_metadata(self)

    builder.toChannel = to_channel
    builder.metadata = metadata


def adapt_dataframe(module: Any) -> None:
    submit_frames.adapt_dataframe(module)
    submit_frames.adapt_empty_changes(module)
    submit_nulls.adapt_dataframe(module)
    submit_pandas.adapt_dataframe(module)
    submit_dicts.adapt_agg(module.DataFrame)
    submit_dicts.adapt_fillna(module)


def adapt_group(module: Any) -> None:
    submit_frames.adapt_group(module)
    submit_pivots.adapt_group(module)
    submit_dicts.adapt_agg(module.GroupedData)


def adapt_errors(module: Any) -> None:
    """Spares each expression the search for its place in the job, which the server does not use."""
    module._enable_debugging_cache = False


ADAPTERS = {
    "pyspark.errors.utils": adapt_errors,
    "pyspark.sql.connect.client.core": adapt_channel,
    "pyspark.sql.session": adapt_builder,
    "pyspark.sql.connect.session": adapt_session,
    "pyspark.sql.connect.column": submit_frames.adapt_column,
    "pyspark.sql.connect.dataframe": adapt_dataframe,
    "pyspark.sql.connect.expressions": submit_decimals.adapt_literals,
    "pyspark.sql.conversion": submit_decimals.adapt_rows,
    "pyspark.sql.connect.readwriter": submit_frames.adapt_writer,
    "pyspark.sql.connect.plan": submit_pivots.adapt_plan,
    "pyspark.sql.connect.group": adapt_group,
}


class AdaptingLoader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._loader.exec_module(module)
        ADAPTERS[module.__name__](module)


class AdaptingFinder:
    def find_spec(
        self, name: str, path: "Sequence[str] | None", target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if name not in ADAPTERS:
            return None
        for finder in sys.meta_path:
            spec: Any = finder is not self and finder.find_spec(name, path, target)
            if spec:
                spec.loader = AdaptingLoader(spec.loader)
                return spec  # type: ignore[no-any-return]
        return None


def run_the_users_own() -> None:
    """Takes this folder off the path, and imports the sitecustomize that it was hiding."""
    sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
    this = sys.modules.pop(__name__)
    try:
        importlib.import_module(__name__)
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


sys.meta_path.insert(0, AdaptingFinder())
run_the_users_own()
