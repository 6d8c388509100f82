"""Generates this folder's Go code from the descriptors in the installed PySpark."""

import os
import subprocess
import tempfile

from google.protobuf.descriptor import FileDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from pyspark.sql.connect.proto import base_pb2

PACKAGE = "github.com/dovetail/dovetail/internal/run/connectpb"
PLUGINS = {
    "go": "google.golang.org/protobuf/cmd/protoc-gen-go@v1.36.12",
    "go-grpc": "google.golang.org/grpc/cmd/protoc-gen-go-grpc@v1.6.2",
}


def collect(file: FileDescriptor, found: FileDescriptorSet) -> None:
    """Adds the file after those that it imports."""
    if all(known.name != file.name for known in found.file):
        for imported in file.dependencies:
            collect(imported, found)
        file.CopyToProto(found.file.add())


def main() -> None:
    files = FileDescriptorSet()
    collect(base_pb2.DESCRIPTOR, files)
    ours = [file for file in files.file if file.package == "spark.connect"]
    for file in ours:
        file.options.go_package = PACKAGE
    with tempfile.TemporaryDirectory() as folder:
        descriptors = os.path.join(folder, "descriptors")
        with open(descriptors, "wb") as out:
            out.write(files.SerializeToString())
        command = ["protoc", f"--descriptor_set_in={descriptors}"]
        for name, module in PLUGINS.items():
            env = {**os.environ, "GOBIN": folder}
            subprocess.run(["go", "install", module], env=env, check=True)
            command += [f"--plugin={folder}/protoc-gen-{name}", f"--{name}_out=module={PACKAGE}:."]
        subprocess.run(command + [file.name for file in ours], check=True)


if __name__ == "__main__":
    main()
