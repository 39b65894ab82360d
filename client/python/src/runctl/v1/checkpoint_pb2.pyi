from runctl.v1 import spec_pb2 as _spec_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class CheckpointRef(_message.Message):
    __slots__ = ["checksum", "path", "step"]
    CHECKSUM_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    checksum: int
    path: str
    step: int
    def __init__(self, step: _Optional[int] = ..., path: _Optional[str] = ..., checksum: _Optional[int] = ...) -> None: ...

class DataFingerprint(_message.Message):
    __slots__ = ["files"]
    FILES_FIELD_NUMBER: _ClassVar[int]
    files: _containers.RepeatedCompositeFieldContainer[FileDigest]
    def __init__(self, files: _Optional[_Iterable[_Union[FileDigest, _Mapping]]] = ...) -> None: ...

class DataSchema(_message.Message):
    __slots__ = ["classes", "columns", "mean", "scale", "shape"]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    MEAN_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    classes: _containers.RepeatedScalarFieldContainer[str]
    columns: _containers.RepeatedScalarFieldContainer[str]
    mean: _containers.RepeatedScalarFieldContainer[float]
    scale: _containers.RepeatedScalarFieldContainer[float]
    shape: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, shape: _Optional[_Iterable[int]] = ..., classes: _Optional[_Iterable[str]] = ..., columns: _Optional[_Iterable[str]] = ..., mean: _Optional[_Iterable[float]] = ..., scale: _Optional[_Iterable[float]] = ...) -> None: ...

class FileDigest(_message.Message):
    __slots__ = ["bytes", "crc32c", "path"]
    BYTES_FIELD_NUMBER: _ClassVar[int]
    CRC32C_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    bytes: int
    crc32c: int
    path: str
    def __init__(self, path: _Optional[str] = ..., bytes: _Optional[int] = ..., crc32c: _Optional[int] = ...) -> None: ...

class Manifest(_message.Message):
    __slots__ = ["data", "examples_seen", "files", "format_version", "model", "step"]
    DATA_FIELD_NUMBER: _ClassVar[int]
    EXAMPLES_SEEN_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    FORMAT_VERSION_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    data: DataSchema
    examples_seen: int
    files: _containers.RepeatedCompositeFieldContainer[FileDigest]
    format_version: int
    model: _spec_pb2.ModelSpec
    step: int
    def __init__(self, format_version: _Optional[int] = ..., step: _Optional[int] = ..., examples_seen: _Optional[int] = ..., model: _Optional[_Union[_spec_pb2.ModelSpec, _Mapping]] = ..., data: _Optional[_Union[DataSchema, _Mapping]] = ..., files: _Optional[_Iterable[_Union[FileDigest, _Mapping]]] = ...) -> None: ...

class Scores(_message.Message):
    __slots__ = ["examples", "metrics"]
    class MetricsEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    EXAMPLES_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    examples: int
    metrics: _containers.ScalarMap[str, float]
    def __init__(self, metrics: _Optional[_Mapping[str, float]] = ..., examples: _Optional[int] = ...) -> None: ...

class ScriptManifest(_message.Message):
    __slots__ = ["entry", "files", "format_version", "step"]
    class File(_message.Message):
        __slots__ = ["bytes", "crc32", "path"]
        BYTES_FIELD_NUMBER: _ClassVar[int]
        CRC32_FIELD_NUMBER: _ClassVar[int]
        PATH_FIELD_NUMBER: _ClassVar[int]
        bytes: int
        crc32: int
        path: str
        def __init__(self, path: _Optional[str] = ..., bytes: _Optional[int] = ..., crc32: _Optional[int] = ...) -> None: ...
    ENTRY_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    FORMAT_VERSION_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    entry: str
    files: _containers.RepeatedCompositeFieldContainer[ScriptManifest.File]
    format_version: int
    step: int
    def __init__(self, format_version: _Optional[int] = ..., step: _Optional[int] = ..., files: _Optional[_Iterable[_Union[ScriptManifest.File, _Mapping]]] = ..., entry: _Optional[str] = ...) -> None: ...
