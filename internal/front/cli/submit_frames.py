"""Makes a Connect client's DataFrame resolve on the line that makes it, as classic Spark's does.

Each new step is shown to the server, which fixes its files, views, settings and seeds, or says what
it lacks. Only the step travels: its larger input is named by its plan id. The other side is
connect/dataframe/check.go.
"""

import copy
import pickle
import weakref
from collections import deque
from collections.abc import Iterator
from typing import Any

CHECK_HINT = "dovetail.check"
STEP_PREFIX = "dovetail.step="

# The client makes DataFrames of these only to run them at once. Checking one would run it twice.
ACTIONS = {"approx_quantile", "catalog", "corr", "cov", "html_string", "show_string", "tail"}

# Classic Spark accepts what dovetail refuses with these. They wait for an action, because a job
# that probes with try and except would take them for something missing, and go on.
REFUSALS = {
    "AMBIGUOUS_COLUMN_REFERENCE",
    "CONFLICTING_DIRECTORY_STRUCTURES",
    "QUERY_TOO_COMPLEX",
    "UNSUPPORTED_FEATURE",
    "UNSUPPORTED_WAREHOUSE_FORMAT",
}

# The columns of these plans are new ones. Those of a table or a query may be another DataFrame's.
FRESH_SOURCES = {"ChunkedCachedLocalRelation", "DataSource", "LocalRelation", "Range"}


class Step:
    """What is known of a plan that has been made a DataFrame."""

    def __init__(self, size: int) -> None:
        self.size = size  # how many steps it has, with those of its inputs
        self.is_resolved = False


class Outline:
    """Stands in for a plan that the server has checked."""

    def __init__(self, plan_id: int) -> None:
        self._plan_id = plan_id

    def plan(self, _client: Any) -> Any:
        from pyspark.sql.connect import proto

        relation = proto.Relation()
        relation.common.plan_id = self._plan_id
        relation.unknown.SetInParent()
        return relation


def step_of(plan: Any) -> Step:
    step: Step = vars(plan).get("_dovetail_step") or Step(1)
    return step


def inputs_of(plan: Any) -> dict[str, Any]:
    """Returns the plans that a plan reads, by attribute. A join's `left` is its `_child` too."""
    attributes = vars(plan)
    return {name: attributes[name] for name in ("_child", "right", "other") if attributes.get(name)}


def detach_arguments(plan: Any) -> None:
    """Gives a step its own copies of the lists, dicts and schemas that the job may go on to change.

    The client keeps the job's objects, and reads them again at each action.
    """
    from pyspark.sql.types import DataType

    attributes = vars(plan)
    for name, value in attributes.items():
        if isinstance(value, (list, dict)):
            attributes[name] = copy.copy(value)
        elif isinstance(value, DataType):
            attributes[name] = copy.deepcopy(value)


def over_outline(plan: Any) -> Any:
    """Returns a copy of a plan, with an outline in place of its largest input."""
    inputs = inputs_of(plan)
    name = max(inputs, key=lambda name: step_of(inputs[name]).size)
    outline = Outline(inputs[name]._plan_id)
    shallow = copy.copy(plan)
    setattr(shallow, name, outline)
    if name == "_child" and hasattr(plan, "left"):
        shallow.left = outline
    return shallow


def freed_ids(client: Any) -> "deque[int]":
    """Returns the ids of the steps that Python has freed, and that the server still has."""
    freed: deque[int] = vars(client).setdefault("_dovetail_freed", deque())
    return freed


def free_with(plan: Any, relation: Any, client: Any) -> None:
    """Has the server forget a step once no DataFrame has it any more."""
    ids = {plan._plan_id, getattr(plan, "_root_plan_id", plan._plan_id)}
    if relation.common.source_info.startswith(STEP_PREFIX):
        ids.add(int(relation.common.source_info.removeprefix(STEP_PREFIX)))
    weakref.finalize(plan, freed_ids(client).extend, ids)


def ask_schema(client: Any, relation: Any) -> Any:
    request = client._analyze_plan_request_with_metadata()
    hint = request.schema.plan.root.hint
    hint.name = CHECK_HINT
    hint.input.CopyFrom(relation)
    freed = freed_ids(client)
    try:
        while True:  # Another thread may take the last one at any time.
            freed_id = freed.popleft()
            hint.parameters.add().literal.long = freed_id
    except IndexError:
        pass
    return client._stub.AnalyzePlan(request, metadata=client._builder.metadata()).schema.schema


def ask_schema_of_step(client: Any, plan: Any, over_its_outline: Any) -> Any:
    import grpc

    try:
        return ask_schema(client, over_its_outline)
    except grpc.RpcError:
        if not inputs_of(plan):
            raise
    # An outline is not enough for a pivot, or for a filter on a column that was dropped.
    return ask_schema(client, plan.plan(client))


def expressions_in(value: Any) -> Iterator[Any]:
    from pyspark.sql.connect.column import Column
    from pyspark.sql.connect.expressions import Expression

    if isinstance(value, (list, tuple)):
        for item in value:
            yield from expressions_in(item)
    elif isinstance(value, Column):
        yield value._expr
    elif isinstance(value, Expression):
        yield value


def parts_of(plan: Any) -> list[Any]:
    """Returns all the parts of a step's own expressions."""
    parts: list[Any] = []
    for expression in expressions_in(list(vars(plan).values())):
        expression.foreach(parts.append)
    return parts


def reads_outer_column(plan: Any) -> bool:
    """Reports whether a step has a call of outer(), which only a query around it can resolve."""
    return any(vars(part).get("_dovetail_outer") for part in parts_of(plan))


def live_plans(client: Any) -> "weakref.WeakValueDictionary[int, Any]":
    plans: weakref.WeakValueDictionary[int, Any]
    plans = vars(client).setdefault("_dovetail_plans", weakref.WeakValueDictionary())
    return plans


def lineage(plan: Any) -> dict[int, Any]:
    """Returns a plan and all that it was made from, by id."""
    found = {}
    pending = [plan]
    while pending:
        each = pending.pop()
        if each._plan_id not in found:
            found[each._plan_id] = each
            pending.extend(inputs_of(each).values())
    return found


def may_share_columns(ours: dict[int, Any], theirs: dict[int, Any]) -> bool:
    """Reports whether two lineages have a step in common, or may have one through a view."""
    if ours.keys() & theirs.keys():
        return True
    leaves = [plan for plan in (ours | theirs).values() if not inputs_of(plan)]
    return any(type(leaf).__name__ not in FRESH_SOURCES for leaf in leaves)


def is_foreign_column(part: Any, ours: dict[int, Any], names: set[str], client: Any) -> bool:
    """Reports whether an expression is another DataFrame's column, which ours cannot have too.

    Classic Spark finds a column that two DataFrames have from a common source in either.
    """
    from pyspark.sql.connect.expressions import ColumnReference

    if not isinstance(part, ColumnReference) or part._plan_id is None or part._plan_id in ours:
        return False
    name = part._unparsed_identifier.lower()
    if name.isidentifier() and name not in names:
        return True
    owner = live_plans(client).get(part._plan_id)
    return owner is not None and not may_share_columns(ours, lineage(owner))


def reads_missing_column(plan: Any, client: Any) -> bool:
    """Reports whether a step takes from another DataFrame a column that it cannot have too."""
    if type(plan).__name__ == "Drop":  # It ignores a column that is missing.
        return False
    ours = lineage(plan)
    schemas = [ask_schema(client, each.plan(client)) for each in inputs_of(plan).values()]
    names = {field.name.lower() for schema in schemas for field in schema.struct.fields}
    return any(is_foreign_column(part, ours, names, client) for part in parts_of(plan))


def waits_for_action(condition: "str | None", plan: Any, client: Any) -> bool:
    """Reports whether classic Spark may accept a step that the server has an error for."""
    if reads_outer_column(plan):
        return True
    if condition == "CANNOT_RESOLVE_DATAFRAME_COLUMN":
        return not reads_missing_column(plan, client)
    return condition in REFUSALS


def resolve(plan: Any, client: Any) -> Any:
    """Shows a new step to the server. Returns its schema, or None if it is left to an action."""
    import grpc
    from pyspark.errors import PySparkException

    inputs = inputs_of(plan)
    step = Step(1 + sum(step_of(each).size for each in inputs.values()))
    plan._dovetail_step = step
    relation = (over_outline(plan) if inputs else plan).plan(client)
    if relation.WhichOneof("rel_type") in ACTIONS:
        return None
    free_with(plan, relation, client)
    live_plans(client)[plan._plan_id] = plan
    if type(plan).__name__ == "LateralJoin":  # It resolves its right side.
        del inputs["right"]
    if not all(step_of(each).is_resolved for each in inputs.values()):
        return None

    try:
        schema = ask_schema_of_step(client, plan, relation)
    except grpc.RpcError as failure:
        try:
            client._handle_error(failure)
        except PySparkException as error:
            if waits_for_action(error.getCondition(), plan, client):
                return None
            raise error from None
    step.is_resolved = True
    return schema


def adapt_dataframe(module: Any) -> None:
    frame = module.DataFrame
    lazy_init = frame.__init__
    lazy_getitem = frame.__getitem__
    lazy_schema = frame._schema.fget

    def init(self: Any, plan: Any, session: Any) -> None:
        lazy_init(self, plan, session)
        if "_dovetail_step" not in vars(plan):  # The client initializes a DataFrame twice.
            detach_arguments(plan)
            self._dovetail_schema = resolve(plan, session.client)

    def getitem(self: Any, item: Any) -> Any:
        column = lazy_getitem(self, item)
        schema = vars(self).get("_dovetail_schema")
        if isinstance(item, str) and item != "*" and schema is not None:
            names = [field.name.lower() for field in schema.struct.fields]
            if names.count(item.lower()) != 1:
                self.select(column)  # It raises, unless the name is of a field or has a qualifier.
        return column

    def schema(self: Any) -> Any:
        from pyspark.sql.connect.types import proto_schema_to_pyspark_data_type

        checked = vars(self).get("_dovetail_schema")
        if self._cached_schema is None and checked is not None:
            self._cached_schema = proto_schema_to_pyspark_data_type(checked)
            self._cached_schema_serialized = pickle.dumps(self._cached_schema)
        return lazy_schema(self)

    frame.__init__ = init
    frame.__getitem__ = getitem
    frame._schema = property(schema)


def adapt_empty_changes(module: Any) -> None:
    """Lets withColumns of nothing, and drop of another DataFrame's column, change nothing."""
    frame = module.DataFrame
    usual_drop = frame.drop
    usual_with_columns = frame.withColumns

    def is_foreign(self: Any, column: Any) -> bool:
        if not isinstance(column, module.Column) or not step_of(self._plan).is_resolved:
            return False
        names = {name.lower() for name in self.columns}
        return is_foreign_column(column._expr, lineage(self._plan), names, self._session.client)

    def drop(self: Any, *columns: Any) -> Any:
        return usual_drop(self, *[column for column in columns if not is_foreign(self, column)])

    def with_columns(self: Any, *maps: Any) -> Any:
        if maps == ({},):
            return usual_drop(self)
        return usual_with_columns(self, *maps)

    frame.drop = drop
    frame.withColumns = with_columns


def adapt_column(module: Any) -> None:
    def outer(self: Any) -> Any:
        marked = copy.copy(self._expr)
        marked._dovetail_outer = True
        return module.Column(marked)

    module.Column.outer = outer


def adapt_group(module: Any) -> None:
    lazy_aggregate = module.GroupedData._numeric_agg

    def aggregate(self: Any, function: str, names: list[str]) -> Any:
        for name in names:
            self._df[name]  # The client would call a missing column one that is no number.
        return lazy_aggregate(self, function, names)

    module.GroupedData._numeric_agg = aggregate


def adapt_writer(module: Any) -> None:
    writer = module.DataFrameWriter
    usual_save = writer.save
    usual_partition_by = writer.partitionBy

    def save(self: Any, *args: Any, **kwargs: Any) -> None:
        self._write.table_name = None  # A writer that is used again would go to its last table.
        usual_save(self, *args, **kwargs)

    def partition_by(self: Any, *columns: Any) -> Any:
        return usual_partition_by(self, *map(copy.copy, columns))

    writer.save = save
    writer.partitionBy = partition_by
