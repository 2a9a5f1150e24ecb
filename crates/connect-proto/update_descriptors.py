"""Writes descriptors.bin from the installed pyspark-client and delta-spark. NOTICE names their versions."""

from pathlib import Path

from delta.connect.proto import commands_pb2, relations_pb2
from google.protobuf.descriptor import FileDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from pyspark.sql.connect.proto import base_pb2


def add_with_imports(file: FileDescriptor, found: dict[str, FileDescriptorProto]) -> None:
    if file.name not in found:
        for imported in file.dependencies:
            add_with_imports(imported, found)
        found[file.name] = FileDescriptorProto.FromString(file.serialized_pb)


files: dict[str, FileDescriptorProto] = {}
for module in (base_pb2, commands_pb2, relations_pb2):
    add_with_imports(module.DESCRIPTOR, files)
Path(__file__).with_name("descriptors.bin").write_bytes(FileDescriptorSet(file=files.values()).SerializeToString())
