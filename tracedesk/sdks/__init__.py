"""The routes that other vendors' SDKs call beside OTLP, so that they work unchanged."""
