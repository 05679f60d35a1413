"""Phoenix's gRPC port is open on every interface and has no setting to close it, so it is never started."""

from unittest.mock import AsyncMock, patch

from phoenix.server.main import main

with patch("phoenix.server.grpc_server.GrpcServer.__aenter__", AsyncMock()):
    main()
