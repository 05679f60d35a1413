"""Alembic's entry point. `tracedesk.platform.migrating` supplies the connection and owns the transaction."""

from alembic import context

from tracedesk.platform.models import Model

context.configure(connection=context.config.attributes["connection"], target_metadata=Model.metadata)
context.run_migrations()
