"""The OTLP/HTTP wire format, in protobuf and in JSON."""
