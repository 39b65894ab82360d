from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ServerConfig(_message.Message):
    __slots__ = ["webhooks"]
    WEBHOOKS_FIELD_NUMBER: _ClassVar[int]
    webhooks: _containers.RepeatedCompositeFieldContainer[Webhook]
    def __init__(self, webhooks: _Optional[_Iterable[_Union[Webhook, _Mapping]]] = ...) -> None: ...

class Webhook(_message.Message):
    __slots__ = ["events", "format", "headers", "url"]
    class Event(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    class Format(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    class HeadersEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    EVENT_BEST: Webhook.Event
    EVENT_CANCELLED: Webhook.Event
    EVENT_FAILED: Webhook.Event
    EVENT_SUCCEEDED: Webhook.Event
    EVENT_UNSPECIFIED: Webhook.Event
    FORMAT_DISCORD: Webhook.Format
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    FORMAT_JSON: Webhook.Format
    FORMAT_SLACK: Webhook.Format
    FORMAT_UNSPECIFIED: Webhook.Format
    HEADERS_FIELD_NUMBER: _ClassVar[int]
    URL_FIELD_NUMBER: _ClassVar[int]
    events: _containers.RepeatedScalarFieldContainer[Webhook.Event]
    format: Webhook.Format
    headers: _containers.ScalarMap[str, str]
    url: str
    def __init__(self, url: _Optional[str] = ..., events: _Optional[_Iterable[_Union[Webhook.Event, str]]] = ..., format: _Optional[_Union[Webhook.Format, str]] = ..., headers: _Optional[_Mapping[str, str]] = ...) -> None: ...
