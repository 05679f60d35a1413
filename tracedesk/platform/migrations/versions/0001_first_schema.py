"""The first schema."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

from tracedesk.platform.migrations.protection import ORG, PROJECT, confine, confine_directory, confine_to_project, grant

revision = "0001"
down_revision = None


def upgrade() -> None:
    _create_tables()
    _protect_tables()
    _protect_the_log()


def _create_tables() -> None:
    op.create_table(
        "account_links",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("token_hash", sa.LargeBinary(), nullable=False),
        sa.Column("purpose", sa.Text(), nullable=False),
        sa.Column("email", sa.Text(collation="C"), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_account_links"),
        sa.UniqueConstraint("token_hash", name="uq_account_links_token_hash"),
    )
    op.create_index("ix_account_links_email", "account_links", ["email"])
    op.create_index("ix_account_links_expires_at", "account_links", ["expires_at"])
    op.create_table(
        "accounts",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("email", sa.Text(collation="C"), nullable=False),
        sa.Column("name", sa.Text()),
        sa.Column("email_confirmed", sa.Boolean(), nullable=False),
        sa.Column("password_hash", sa.Text()),
        sa.Column("totp_secret", sa.Text()),
        sa.Column("totp_last_step", sa.BigInteger()),
        sa.Column("recovery_hashes", sa.ARRAY(sa.LargeBinary())),
        sa.Column("is_operator", sa.Boolean(), nullable=False),
        sa.Column("disabled", sa.Boolean(), nullable=False),
        sa.Column("daily_mail_zone", sa.Text()),
        sa.Column("known_to", sa.ARRAY(sa.Uuid()), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_accounts"),
        sa.UniqueConstraint("email", name="uq_accounts_email"),
    )
    op.create_table(
        "attempts",
        sa.Column("subject", sa.LargeBinary(), nullable=False),
        sa.Column("count", sa.Integer(), nullable=False),
        sa.Column("resets_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("subject", name="pk_attempts"),
    )
    op.create_index("ix_attempts_resets_at", "attempts", ["resets_at"])
    op.create_table(
        "audit_entries",
        sa.Column("log_id", sa.Uuid(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("queue", sa.Text(collation="C"), sa.Computed("details ->> 'queue'::text", persisted=True)),
        sa.Column("prev_hash", sa.LargeBinary(), nullable=False),
        sa.Column("hash", sa.LargeBinary(), nullable=False),
        sa.Column("mac", sa.LargeBinary(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), server_default=sa.text("clock_timestamp()"), nullable=False),
        sa.Column("action", sa.Text(collation="C"), nullable=False),
        sa.Column("actor_type", sa.Text(), nullable=False),
        sa.Column("actor_id", sa.Text(collation="C")),
        sa.Column("actor_label", sa.Text(), nullable=False),
        sa.Column("target_type", sa.Text(), nullable=False),
        sa.Column("target_id", sa.Text(collation="C")),
        sa.Column("target_label", sa.Text(), nullable=False),
        sa.Column("ip", sa.Text()),
        sa.Column("user_agent", sa.Text()),
        sa.Column("request_id", sa.Text()),
        sa.Column("details", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("log_id", "seq", name="pk_audit_entries"),
    )
    op.create_index(
        "audit_by_action", "audit_entries", ["log_id", "action", "seq"], postgresql_where=sa.text("action IS NOT NULL")
    )
    op.create_index(
        "audit_by_actor_id",
        "audit_entries",
        ["log_id", "actor_id", "seq"],
        postgresql_where=sa.text("actor_id IS NOT NULL"),
    )
    op.create_index("audit_by_at", "audit_entries", ["log_id", "at", "seq"], postgresql_where=sa.text("at IS NOT NULL"))
    op.create_index(
        "audit_by_queue", "audit_entries", ["log_id", "queue", "seq"], postgresql_where=sa.text("queue IS NOT NULL")
    )
    op.create_index(
        "audit_by_target_id",
        "audit_entries",
        ["log_id", "target_id", "seq"],
        postgresql_where=sa.text("target_id IS NOT NULL"),
    )
    op.create_table(
        "audit_heads",
        sa.Column("log_id", sa.Uuid(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("hash", sa.LargeBinary(), nullable=False),
        sa.Column("mac", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("log_id", name="pk_audit_heads"),
    )
    op.create_table(
        "audit_inbox",
        sa.Column("log_id", sa.Uuid(), nullable=False),
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("org_id", sa.Uuid(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), server_default=sa.text("clock_timestamp()"), nullable=False),
        sa.Column("action", sa.Text(collation="C"), nullable=False),
        sa.Column("actor_type", sa.Text(), nullable=False),
        sa.Column("actor_id", sa.Text(collation="C")),
        sa.Column("actor_label", sa.Text(), nullable=False),
        sa.Column("target_type", sa.Text(), nullable=False),
        sa.Column("target_id", sa.Text(collation="C")),
        sa.Column("target_label", sa.Text(), nullable=False),
        sa.Column("ip", sa.Text()),
        sa.Column("user_agent", sa.Text()),
        sa.Column("request_id", sa.Text()),
        sa.Column("details", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("log_id", "id", name="pk_audit_inbox"),
    )
    op.create_table(
        "audit_keys",
        sa.Column("public_key", sa.Text(collation="C"), nullable=False),
        sa.Column("mac", sa.LargeBinary(), nullable=False),
        sa.Column("first_used_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.PrimaryKeyConstraint("public_key", name="pk_audit_keys"),
    )
    op.create_table(
        "datasets",
        sa.Column("project_id", sa.Uuid(), nullable=False),
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("name", sa.Text(collation="C"), nullable=False),
        sa.Column("description", sa.Text()),
        sa.Column("metadata", sa.JSON()),
        sa.Column("version", sa.Integer(), server_default="0", nullable=False),
        sa.Column("item_count", sa.Integer(), server_default="0", nullable=False),
        sa.Column("last_seq", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("updated_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.PrimaryKeyConstraint("project_id", "id", name="pk_datasets"),
        sa.UniqueConstraint("project_id", "name", name="uq_datasets_project_id"),
    )
    op.create_table(
        "deletions",
        sa.Column("project_id", sa.Uuid(), nullable=False),
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("cutoff", sa.DateTime(timezone=True)),
        sa.Column("deleted", postgresql.JSONB(), nullable=False),
        sa.Column("confirmed_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("finished_at", sa.DateTime(timezone=True)),
        sa.PrimaryKeyConstraint("project_id", "id", name="pk_deletions"),
    )
    op.create_table(
        "import_progress",
        sa.Column("project_id", sa.Uuid(), nullable=False),
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("done", sa.Integer(), nullable=False),
        sa.Column("total", sa.Integer(), nullable=False),
        sa.Column("started_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.PrimaryKeyConstraint("project_id", "id", name="pk_import_progress"),
    )
    op.create_table(
        "installation",
        sa.Column("id", sa.Boolean(), nullable=False),
        sa.Column("key_fingerprint", sa.Text(), nullable=False),
        sa.Column("setup_nonce", sa.Uuid(), nullable=False),
        sa.Column("first_org_id", sa.Uuid()),
        sa.PrimaryKeyConstraint("id", name="pk_installation"),
    )
    op.create_table(
        "jobs",
        sa.Column("kind", sa.Text(collation="C"), nullable=False),
        sa.Column("subject", sa.Text(collation="C"), nullable=False),
        sa.Column("org_id", sa.Uuid()),
        sa.Column("project_id", sa.Uuid()),
        sa.Column("state", postgresql.JSONB(), nullable=False),
        sa.Column("due_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("kind", "subject", name="pk_jobs"),
    )
    op.create_index("ix_jobs_due_at", "jobs", ["due_at"])
    op.create_table(
        "media",
        sa.Column("project_id", sa.Uuid(), nullable=False),
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.Column("data", sa.LargeBinary()),
        sa.Column("same_as", sa.Text(collation="C")),
        sa.PrimaryKeyConstraint("project_id", "id", name="pk_media"),
    )
    op.create_index(
        "media_by_original", "media", ["project_id", "same_as"], postgresql_where=sa.text("same_as IS NOT NULL")
    )
    op.create_table(
        "model_prices",
        sa.Column("project_id", sa.Uuid(), nullable=False),
        sa.Column("model", sa.Text(collation="C"), nullable=False),
        sa.Column("input", sa.Numeric(), nullable=False),
        sa.Column("output", sa.Numeric(), nullable=False),
        sa.Column("cached_input", sa.Numeric()),
        sa.PrimaryKeyConstraint("project_id", "model", name="pk_model_prices"),
    )
    op.create_table(
        "observations",
        sa.Column("project_id", sa.Uuid(), nullable=False),
        sa.Column("trace_id", sa.Uuid(), nullable=False),
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.Column("parent_id", sa.Text(collation="C")),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("start_time", sa.DateTime(timezone=True), nullable=False),
        sa.Column("end_time", sa.DateTime(timezone=True), nullable=False),
        sa.Column("level", sa.Text(), nullable=False),
        sa.Column("status_message", sa.Text()),
        sa.Column("model", sa.Text()),
        sa.Column("input_tokens", sa.BigInteger()),
        sa.Column("output_tokens", sa.BigInteger()),
        sa.Column("cached_input_tokens", sa.BigInteger()),
        sa.Column("cost", sa.Double()),
        sa.Column("has_input", sa.Boolean(), nullable=False),
        sa.Column("has_output", sa.Boolean(), nullable=False),
        sa.Column("context", sa.JSON(), nullable=False),
        sa.Column("content", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("project_id", "trace_id", "id", name="pk_observations"),
    )
    op.create_table(
        "organisations",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("plan", sa.Text(), nullable=False),
        sa.Column("unlimited", sa.Boolean(), nullable=False),
        sa.Column("requested_plan", sa.Text()),
        sa.Column("suspended", sa.Boolean(), nullable=False),
        sa.Column("require_two_factor", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_organisations"),
    )
    op.create_table(
        "outbox",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("attempts", sa.Integer(), server_default="0", nullable=False),
        sa.Column("due_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_outbox"),
    )
    op.create_table(
        "queues",
        sa.Column("project_id", sa.Uuid(), nullable=False),
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("name", sa.Text(collation="C"), nullable=False),
        sa.Column("description", sa.Text()),
        sa.Column("instructions", sa.Text()),
        sa.Column("score_configs", sa.ARRAY(sa.Text()), nullable=False),
        sa.Column("once_asked", sa.ARRAY(sa.Text()), server_default="{}", nullable=False),
        sa.Column("optional", sa.ARRAY(sa.Text()), nullable=False),
        sa.Column("target_type", sa.Text(), nullable=False),
        sa.Column("form", sa.Text(), nullable=False),
        sa.Column("mode", sa.Text(), nullable=False),
        sa.Column("reservation_minutes", sa.Integer(), nullable=False),
        sa.Column("reviewers_per_item", sa.Integer(), nullable=False),
        sa.Column("adjudicate", sa.Boolean(), nullable=False),
        sa.Column("tolerance", sa.Double(), nullable=False),
        sa.Column("assignees", sa.ARRAY(sa.Uuid()), nullable=False),
        sa.Column("filter", postgresql.JSONB()),
        sa.Column("auto_fill", postgresql.JSONB()),
        sa.Column("dataset", sa.Text()),
        sa.Column("created_by", sa.Text()),
        sa.Column("archived_at", sa.DateTime(timezone=True)),
        sa.Column("last_seq", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("updated_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.PrimaryKeyConstraint("project_id", "id", name="pk_queues"),
        sa.UniqueConstraint("project_id", "name", name="uq_queues_project_id"),
    )
    op.create_table(
        "score_configs",
        sa.Column("project_id", sa.Uuid(), nullable=False),
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("name", sa.Text(collation="C"), nullable=False),
        sa.Column("latest_version", sa.Integer(), nullable=False),
        sa.Column("deleted", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.PrimaryKeyConstraint("project_id", "id", name="pk_score_configs"),
        sa.UniqueConstraint("project_id", "name", name="uq_score_configs_project_id"),
    )
    op.create_table(
        "scores",
        sa.Column("project_id", sa.Uuid(), nullable=False),
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("trace_id", sa.Uuid()),
        sa.Column("observation_id", sa.Text(collation="C")),
        sa.Column("session_id", sa.Text(collation="C")),
        sa.Column("name", sa.Text(collation="C"), nullable=False),
        sa.Column("data_type", sa.Text(), nullable=False),
        sa.Column("value", sa.Double()),
        sa.Column("string_value", sa.Text()),
        sa.Column("string_values", postgresql.JSONB()),
        sa.Column(
            "choice",
            sa.Text(collation="C"),
            sa.Computed("CASE WHEN string_values IS NULL THEN left(string_value, 100) ELSE '' END", persisted=True),
        ),
        sa.Column("verdict", sa.Text()),
        sa.Column("comment", sa.Text()),
        sa.Column("metadata", sa.JSON()),
        sa.Column("timestamp", sa.DateTime(timezone=True), nullable=False),
        sa.Column(
            "written_at", sa.DateTime(timezone=True), server_default=sa.text("clock_timestamp()"), nullable=False
        ),
        sa.Column("config_version", sa.Integer()),
        sa.Column("judge_version", sa.Text()),
        sa.Column("human_annotated", sa.Boolean(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("author_account", sa.Uuid()),
        sa.Column("author_name", sa.Text()),
        sa.Column("queue", sa.Text(collation="C")),
        sa.Column("queue_id", sa.Uuid()),
        sa.Column("review_id", sa.Uuid()),
        sa.Column("superseded", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("blind", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("decision", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.CheckConstraint("num_nonnulls(trace_id, session_id) = 1", name="ck_scores_one_target"),
        sa.CheckConstraint("num_nonnulls(value, string_value) = 1", name="ck_scores_one_value"),
        sa.PrimaryKeyConstraint("project_id", "id", name="pk_scores"),
    )
    op.create_index(
        "scores_by_answer",
        "scores",
        ["project_id", "name", "choice", "value"],
        postgresql_where=sa.text("length(name) > 0"),
    )
    op.create_index(
        "scores_by_arrival",
        "scores",
        ["project_id", "written_at"],
        postgresql_where=sa.text("written_at > '-infinity'"),
    )
    op.create_index(
        "scores_by_author",
        "scores",
        ["project_id", "author_account", "timestamp", "id"],
        postgresql_where=sa.text("author_account IS NOT NULL"),
    )
    op.create_index(
        "scores_by_lot",
        "scores",
        ["project_id", "name", "human_annotated", sa.literal_column("hashtext(COALESCE(trace_id::text, session_id))")],
        postgresql_where=sa.text("NOT superseded AND written_at > '-infinity'"),
    )
    op.create_index(
        "scores_by_name",
        "scores",
        ["project_id", "name", "timestamp", "id"],
        postgresql_where=sa.text("timestamp > '-infinity'"),
    )
    op.create_index(
        "scores_by_observation",
        "scores",
        ["project_id", "observation_id"],
        postgresql_where=sa.text("observation_id IS NOT NULL"),
    )
    op.create_index(
        "scores_by_queue",
        "scores",
        ["project_id", "queue", "timestamp", "id"],
        postgresql_where=sa.text("queue IS NOT NULL"),
    )
    op.create_index(
        "scores_by_queue_id",
        "scores",
        ["project_id", "queue_id", "timestamp", "id"],
        postgresql_where=sa.text("queue_id IS NOT NULL"),
    )
    op.create_index(
        "scores_by_session", "scores", ["project_id", "session_id"], postgresql_where=sa.text("session_id IS NOT NULL")
    )
    op.create_index(
        "scores_by_time",
        "scores",
        ["project_id", "timestamp", "id"],
        postgresql_where=sa.text("timestamp > '-infinity'"),
    )
    op.create_index(
        "scores_by_trace",
        "scores",
        ["project_id", "trace_id", "name", "superseded"],
        postgresql_where=sa.text("trace_id IS NOT NULL"),
    )
    op.create_index(
        "scores_by_verdict",
        "scores",
        ["project_id", "verdict"],
        postgresql_where=sa.text("verdict IS NOT NULL AND length(name) > 0"),
    )
    op.create_table(
        "tombstones",
        sa.Column("project_id", sa.Uuid(), nullable=False),
        sa.Column("trace_id", sa.Uuid(), nullable=False),
        sa.Column("deletion_id", sa.Uuid(), nullable=False),
        sa.Column("takes_scores", sa.Boolean(), nullable=False),
        sa.Column("user_hash", sa.LargeBinary()),
        sa.Column("session_id", sa.Text(collation="C")),
        sa.Column("erased_thread", sa.LargeBinary()),
        sa.Column("deleted_at", sa.DateTime(timezone=True)),
        sa.PrimaryKeyConstraint("project_id", "trace_id", name="pk_tombstones"),
    )
    op.create_index(
        "tombstones_by_deletion",
        "tombstones",
        ["project_id", "deletion_id"],
        postgresql_where=sa.text("deleted_at IS NOT NULL"),
    )
    op.create_index(
        "tombstones_by_erased_thread",
        "tombstones",
        ["project_id", "erased_thread"],
        postgresql_where=sa.text("erased_thread IS NOT NULL"),
    )
    op.create_index(
        "tombstones_by_thread",
        "tombstones",
        ["project_id", "session_id"],
        postgresql_where=sa.text("session_id IS NOT NULL"),
    )
    op.create_index(
        "tombstones_by_user",
        "tombstones",
        ["project_id", "user_hash"],
        postgresql_where=sa.text("user_hash IS NOT NULL"),
    )
    op.create_index(
        "tombstones_to_come",
        "tombstones",
        ["project_id", "deletion_id", "trace_id"],
        postgresql_where=sa.text("deleted_at IS NULL"),
    )
    op.create_table(
        "trace_media",
        sa.Column("project_id", sa.Uuid(), nullable=False),
        sa.Column("trace_id", sa.Uuid(), nullable=False),
        sa.Column("media_id", sa.Text(collation="C"), nullable=False),
        sa.PrimaryKeyConstraint("project_id", "trace_id", "media_id", name="pk_trace_media"),
    )
    op.create_index("traces_by_media", "trace_media", ["project_id", "media_id"], postgresql_where=None)
    op.create_table(
        "trace_terms",
        sa.Column("project_id", sa.Uuid(), nullable=False),
        sa.Column("trace_id", sa.Uuid(), nullable=False),
        sa.Column("terms", sa.ARRAY(sa.Text(collation="C")), nullable=False),
        sa.PrimaryKeyConstraint("project_id", "trace_id", name="pk_trace_terms"),
    )
    op.create_index("trace_terms_inverted", "trace_terms", ["terms"], postgresql_using="gin")
    op.create_table(
        "traces",
        sa.Column("project_id", sa.Uuid(), nullable=False),
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("name", sa.Text(collation="C"), nullable=False),
        sa.Column("timestamp", sa.DateTime(timezone=True), nullable=False),
        sa.Column("latency_ms", sa.Double(), nullable=False),
        sa.Column("user_id", sa.Text(collation="C")),
        sa.Column("session_id", sa.Text(collation="C")),
        sa.Column("environment", sa.Text(collation="C")),
        sa.Column("release", sa.Text(collation="C")),
        sa.Column("run_id", sa.Text(collation="C")),
        sa.Column("item_id", sa.Text(collation="C")),
        sa.Column("tags", postgresql.JSONB()),
        sa.Column("metadata", sa.JSON()),
        sa.Column("input_tokens", sa.BigInteger()),
        sa.Column("output_tokens", sa.BigInteger()),
        sa.Column("reported_cost", sa.Double()),
        sa.Column("uncosted", postgresql.JSONB()),
        sa.Column("models", sa.Text(collation="C")),
        sa.Column("observation_count", sa.Integer(), nullable=False),
        sa.Column("error_count", sa.Integer(), nullable=False),
        sa.Column("preview", sa.Text()),
        sa.Column("input_from", sa.Text()),
        sa.Column("output_from", sa.Text()),
        sa.Column(
            "arrived_at", sa.DateTime(timezone=True), server_default=sa.text("clock_timestamp()"), nullable=False
        ),
        sa.Column("continued_at", sa.DateTime(timezone=True)),
        sa.PrimaryKeyConstraint("project_id", "id", name="pk_traces"),
    )
    op.create_index(
        "traces_by_arrival",
        "traces",
        ["project_id", "arrived_at"],
        postgresql_where=sa.text("arrived_at > '-infinity'"),
    )
    op.create_index(
        "traces_by_case", "traces", ["project_id", "run_id", "item_id"], postgresql_where=sa.text("run_id IS NOT NULL")
    )
    op.create_index(
        "traces_by_environment",
        "traces",
        ["project_id", "environment", "timestamp", "id"],
        postgresql_where=sa.text("environment IS NOT NULL AND timestamp > '-infinity'"),
    )
    op.create_index(
        "traces_by_latency", "traces", ["project_id", "latency_ms"], postgresql_where=sa.text("latency_ms > 0")
    )
    op.create_index(
        "traces_by_name",
        "traces",
        ["project_id", "name", "timestamp", "id"],
        postgresql_where=sa.text("name IS NOT NULL AND timestamp > '-infinity'"),
    )
    op.create_index(
        "traces_by_release",
        "traces",
        ["project_id", "release", "timestamp", "id"],
        postgresql_where=sa.text("release IS NOT NULL AND timestamp > '-infinity'"),
    )
    op.create_index(
        "traces_by_run_id",
        "traces",
        ["project_id", "run_id", "timestamp", "id"],
        postgresql_where=sa.text("run_id IS NOT NULL AND timestamp > '-infinity'"),
    )
    op.create_index(
        "traces_by_session_id",
        "traces",
        ["project_id", "session_id", "timestamp", "id"],
        postgresql_where=sa.text("session_id IS NOT NULL AND timestamp > '-infinity'"),
    )
    op.create_index(
        "traces_by_time",
        "traces",
        ["project_id", "timestamp", "id"],
        postgresql_where=sa.text("timestamp > '-infinity'"),
    )
    op.create_index(
        "traces_by_user_id",
        "traces",
        ["project_id", "user_id", "timestamp", "id"],
        postgresql_where=sa.text("user_id IS NOT NULL AND timestamp > '-infinity'"),
    )
    op.create_index(
        "traces_continued",
        "traces",
        ["project_id", "continued_at"],
        postgresql_where=sa.text("continued_at IS NOT NULL"),
    )
    op.create_index(
        "traces_failed", "traces", ["project_id", "timestamp", "id"], postgresql_where=sa.text("error_count > 0")
    )
    op.create_table(
        "dataset_cases",
        sa.Column("project_id", sa.Uuid(), nullable=False),
        sa.Column("dataset_id", sa.Uuid(), nullable=False),
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("ended_at_version", sa.Integer()),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("fingerprint", sa.Uuid(), nullable=False),
        sa.Column("input", sa.JSON(), nullable=False),
        sa.Column("expected_output", sa.JSON()),
        sa.Column("metadata", sa.JSON()),
        sa.Column("source_trace_id", sa.Uuid()),
        sa.Column("source_observation_id", sa.Text()),
        sa.ForeignKeyConstraint(
            ["project_id", "dataset_id"],
            ["datasets.project_id", "datasets.id"],
            name="fk_dataset_cases_project_id_datasets",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("project_id", "dataset_id", "id", "version", name="pk_dataset_cases"),
    )
    op.create_index(
        "cases_by_source",
        "dataset_cases",
        ["project_id", "source_trace_id"],
        postgresql_where=sa.text("source_trace_id IS NOT NULL"),
    )
    op.create_index(
        "cases_in_order", "dataset_cases", ["project_id", "dataset_id", "seq"], postgresql_where=sa.text("seq > 0")
    )
    op.create_table(
        "identities",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("org_id", sa.Uuid(), nullable=False),
        sa.Column("issuer", sa.Text(collation="C"), nullable=False),
        sa.Column("subject", sa.Text(collation="C"), nullable=False),
        sa.Column("account_id", sa.Uuid()),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.ForeignKeyConstraint(
            ["account_id"], ["accounts.id"], name="fk_identities_account_id_accounts", ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(
            ["org_id"], ["organisations.id"], name="fk_identities_org_id_organisations", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_identities"),
        sa.UniqueConstraint("org_id", "issuer", "subject", name="uq_identities_org_id"),
    )
    op.create_index("ix_identities_account_id", "identities", ["account_id"])
    op.create_table(
        "past_members",
        sa.Column("org_id", sa.Uuid(), nullable=False),
        sa.Column("email_hash", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["org_id"], ["organisations.id"], name="fk_past_members_org_id_organisations", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("org_id", "email_hash", name="pk_past_members"),
    )
    op.create_table(
        "projects",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("org_id", sa.Uuid(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("is_sample", sa.Boolean(), nullable=False),
        sa.Column("retention_days", sa.Integer()),
        sa.Column("deleted_at", sa.DateTime(timezone=True)),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.ForeignKeyConstraint(
            ["org_id"], ["organisations.id"], name="fk_projects_org_id_organisations", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_projects"),
    )
    op.create_index("ix_projects_org_id", "projects", ["org_id"])
    op.create_table(
        "providers",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("org_id", sa.Uuid(), nullable=False),
        sa.Column("issuer", sa.Text(), nullable=False),
        sa.Column("client_id", sa.Text(), nullable=False),
        sa.Column("client_secret", sa.Text(), nullable=False),
        sa.Column("required", sa.Boolean(), nullable=False),
        sa.Column("default_role", sa.Text()),
        sa.Column("default_projects", sa.ARRAY(sa.Uuid()), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.ForeignKeyConstraint(
            ["org_id"], ["organisations.id"], name="fk_providers_org_id_organisations", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_providers"),
        sa.UniqueConstraint("org_id", name="uq_providers_org_id"),
    )
    op.create_table(
        "queue_counts",
        sa.Column("project_id", sa.Uuid(), nullable=False),
        sa.Column("queue_id", sa.Uuid(), nullable=False),
        sa.Column("slot", sa.SmallInteger(), nullable=False),
        sa.Column("pending", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("disputed", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("completed", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("skipped", sa.BigInteger(), server_default="0", nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id", "queue_id"],
            ["queues.project_id", "queues.id"],
            name="fk_queue_counts_project_id_queues",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("project_id", "queue_id", "slot", name="pk_queue_counts"),
    )
    op.create_table(
        "queue_fills",
        sa.Column("project_id", sa.Uuid(), nullable=False),
        sa.Column("queue_id", sa.Uuid(), nullable=False),
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("filter", postgresql.JSONB(), nullable=False),
        sa.Column("sampling", sa.Text(), nullable=False),
        sa.Column("matched", sa.BigInteger(), nullable=False),
        sa.Column("dropped", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("removed", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column(
            "created_at", sa.DateTime(timezone=True), server_default=sa.text("clock_timestamp()"), nullable=False
        ),
        sa.ForeignKeyConstraint(
            ["project_id", "queue_id"],
            ["queues.project_id", "queues.id"],
            name="fk_queue_fills_project_id_queues",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("project_id", "queue_id", "id", name="pk_queue_fills"),
    )
    op.create_table(
        "queue_items",
        sa.Column("project_id", sa.Uuid(), nullable=False),
        sa.Column("queue_id", sa.Uuid(), nullable=False),
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("trace_id", sa.Uuid()),
        sa.Column("observation_id", sa.Text(collation="C")),
        sa.Column("session_id", sa.Text(collation="C")),
        sa.Column("run_id", sa.Uuid()),
        sa.Column("case_id", sa.Uuid()),
        sa.Column("status", sa.Text(collation="C"), server_default="pending", nullable=False),
        sa.Column("added_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("fill_id", sa.Uuid()),
        sa.Column("answered_by", sa.ARRAY(sa.Text()), server_default="{}", nullable=False),
        sa.Column("skipped_by", sa.ARRAY(sa.Text()), server_default="{}", nullable=False),
        sa.Column(
            "waiting_group",
            sa.BigInteger(),
            sa.Computed(
                "CASE WHEN status = 'pending' THEN hash_array_extended(answered_by || skipped_by, 0) END",
                persisted=True,
            ),
        ),
        sa.Column("completed_by", sa.Text(collation="C")),
        sa.Column("completed_at", sa.DateTime(timezone=True)),
        sa.Column("skip_reason", sa.Text()),
        sa.CheckConstraint(
            "status IN ('pending', 'disputed', 'completed', 'skipped')", name="ck_queue_items_known_status"
        ),
        sa.CheckConstraint(
            "num_nonnulls(coalesce(run_id, trace_id), session_id) = 1", name="ck_queue_items_one_target"
        ),
        sa.ForeignKeyConstraint(
            ["project_id", "queue_id"],
            ["queues.project_id", "queues.id"],
            name="fk_queue_items_project_id_queues",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("project_id", "queue_id", "id", name="pk_queue_items"),
    )
    op.create_index(
        "items_by_group",
        "queue_items",
        ["project_id", "queue_id", "waiting_group", "seq"],
        postgresql_where=sa.text("waiting_group IS NOT NULL"),
    )
    op.create_index(
        "items_completed",
        "queue_items",
        ["project_id", "queue_id", "seq"],
        postgresql_where=sa.text("status = 'completed'"),
    )
    op.create_index(
        "items_disputed",
        "queue_items",
        ["project_id", "queue_id", "seq"],
        postgresql_where=sa.text("status = 'disputed'"),
    )
    op.create_index(
        "items_in_order",
        "queue_items",
        ["project_id", "queue_id", "seq"],
        postgresql_where=sa.text("added_at > '-infinity'"),
    )
    op.create_index(
        "items_open",
        "queue_items",
        ["project_id", "queue_id", "seq"],
        postgresql_where=sa.text("status IN ('pending', 'disputed')"),
    )
    op.create_index(
        "items_skipped",
        "queue_items",
        ["project_id", "queue_id", "seq"],
        postgresql_where=sa.text("status = 'skipped'"),
    )
    op.create_index(
        "one_item_per_case",
        "queue_items",
        ["project_id", "run_id", "case_id", "queue_id"],
        unique=True,
        postgresql_where=sa.text("run_id IS NOT NULL"),
    )
    op.create_index(
        "one_item_per_thread",
        "queue_items",
        ["project_id", "session_id", "queue_id"],
        unique=True,
        postgresql_where=sa.text("session_id IS NOT NULL"),
    )
    op.create_index(
        "one_item_per_trace_target",
        "queue_items",
        ["project_id", "trace_id", "queue_id", "observation_id", "run_id", "case_id"],
        unique=True,
        postgresql_nulls_not_distinct=True,
        postgresql_where=sa.text("trace_id IS NOT NULL"),
    )
    op.create_table(
        "queue_samples",
        sa.Column("project_id", sa.Uuid(), nullable=False),
        sa.Column("trace_id", sa.Uuid(), nullable=False),
        sa.Column("queue_id", sa.Uuid(), nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id", "queue_id"],
            ["queues.project_id", "queues.id"],
            name="fk_queue_samples_project_id_queues",
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["project_id", "trace_id"],
            ["traces.project_id", "traces.id"],
            name="fk_queue_samples_project_id_traces",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("project_id", "trace_id", "queue_id", name="pk_queue_samples"),
    )
    op.create_table(
        "runs",
        sa.Column("project_id", sa.Uuid(), nullable=False),
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("dataset_id", sa.Uuid(), nullable=False),
        sa.Column("dataset_version", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("metadata", sa.JSON()),
        sa.Column("status", sa.Text(), server_default="running", nullable=False),
        sa.Column("error", sa.Text()),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("finished_at", sa.DateTime(timezone=True)),
        sa.ForeignKeyConstraint(
            ["project_id", "dataset_id"],
            ["datasets.project_id", "datasets.id"],
            name="fk_runs_project_id_datasets",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("project_id", "id", name="pk_runs"),
    )
    op.create_index("runs_by_dataset", "runs", ["project_id", "dataset_id", "created_at", "id"], postgresql_where=None)
    op.create_table(
        "score_config_versions",
        sa.Column("project_id", sa.Uuid(), nullable=False),
        sa.Column("config_id", sa.Uuid(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("definition", postgresql.JSONB(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id", "config_id"],
            ["score_configs.project_id", "score_configs.id"],
            name="fk_score_config_versions_project_id_score_configs",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("project_id", "config_id", "version", name="pk_score_config_versions"),
    )
    op.create_table(
        "sessions",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("token_hash", sa.LargeBinary(), nullable=False),
        sa.Column("account_id", sa.Uuid(), nullable=False),
        sa.Column("provider_org_id", sa.Uuid()),
        sa.Column("last_seen_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("ip", sa.Text()),
        sa.Column("user_agent", sa.Text()),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.ForeignKeyConstraint(
            ["account_id"], ["accounts.id"], name="fk_sessions_account_id_accounts", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["provider_org_id"],
            ["organisations.id"],
            name="fk_sessions_provider_org_id_organisations",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name="pk_sessions"),
        sa.UniqueConstraint("token_hash", name="uq_sessions_token_hash"),
    )
    op.create_index("ix_sessions_account_id", "sessions", ["account_id"])
    op.create_table(
        "trace_usage",
        sa.Column("org_id", sa.Uuid(), nullable=False),
        sa.Column("month", sa.Date(), nullable=False),
        sa.Column("project_id", sa.Uuid(), nullable=False),
        sa.Column("slot", sa.SmallInteger(), nullable=False),
        sa.Column("traces", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["org_id"], ["organisations.id"], name="fk_trace_usage_org_id_organisations", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("org_id", "month", "project_id", "slot", name="pk_trace_usage"),
    )
    op.create_table(
        "webhooks",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("org_id", sa.Uuid(), nullable=False),
        sa.Column("log_id", sa.Uuid(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("secret", sa.Text(), nullable=False),
        sa.Column("actions", sa.ARRAY(sa.Text()), nullable=False),
        sa.Column("enabled", sa.Boolean(), nullable=False),
        sa.Column("failures", sa.Integer(), server_default="0", nullable=False),
        sa.Column("resting_until", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.ForeignKeyConstraint(
            ["org_id"], ["organisations.id"], name="fk_webhooks_org_id_organisations", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_webhooks"),
    )
    op.create_index("ix_webhooks_log_id", "webhooks", ["log_id"])
    op.create_table(
        "api_keys",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("org_id", sa.Uuid(), nullable=False),
        sa.Column("project_id", sa.Uuid(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("scopes", sa.ARRAY(sa.Text()), nullable=False),
        sa.Column("public_key", sa.Text(), nullable=False),
        sa.Column("secret_hash", sa.LargeBinary(), nullable=False),
        sa.Column("created_by", sa.Uuid()),
        sa.Column("expires_at", sa.DateTime(timezone=True)),
        sa.Column("last_used_at", sa.DateTime(timezone=True)),
        sa.Column("revoked_at", sa.DateTime(timezone=True)),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.ForeignKeyConstraint(
            ["org_id"], ["organisations.id"], name="fk_api_keys_org_id_organisations", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name="fk_api_keys_project_id_projects", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_api_keys"),
        sa.UniqueConstraint("secret_hash", name="uq_api_keys_secret_hash"),
    )
    op.create_index("ix_api_keys_project_id", "api_keys", ["project_id"])
    op.create_table(
        "invitations",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("token_hash", sa.LargeBinary(), nullable=False),
        sa.Column("mailed_token_hash", sa.LargeBinary()),
        sa.Column("until", sa.DateTime(timezone=True)),
        sa.Column("org_id", sa.Uuid(), nullable=False),
        sa.Column("project_id", sa.Uuid()),
        sa.Column("email", sa.Text(collation="C"), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("queue_ids", sa.ARRAY(sa.Uuid()), nullable=False),
        sa.Column("invited_by", sa.Uuid()),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.ForeignKeyConstraint(
            ["invited_by"], ["accounts.id"], name="fk_invitations_invited_by_accounts", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["org_id"], ["organisations.id"], name="fk_invitations_org_id_organisations", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name="fk_invitations_project_id_projects", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_invitations"),
        sa.UniqueConstraint("mailed_token_hash", name="uq_invitations_mailed_token_hash"),
        sa.UniqueConstraint("token_hash", name="uq_invitations_token_hash"),
    )
    op.create_index("ix_invitations_org_id", "invitations", ["org_id"])
    op.create_table(
        "memberships",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("account_id", sa.Uuid(), nullable=False),
        sa.Column("org_id", sa.Uuid(), nullable=False),
        sa.Column("project_id", sa.Uuid()),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("until", sa.DateTime(timezone=True)),
        sa.Column("inherited", sa.Boolean(), nullable=False),
        sa.Column("last_used_at", sa.DateTime(timezone=True)),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.ForeignKeyConstraint(
            ["account_id"], ["accounts.id"], name="fk_memberships_account_id_accounts", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["org_id"], ["organisations.id"], name="fk_memberships_org_id_organisations", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name="fk_memberships_project_id_projects", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_memberships"),
        sa.UniqueConstraint(
            "account_id", "org_id", "project_id", name="uq_memberships_account_id", postgresql_nulls_not_distinct=True
        ),
    )
    op.create_index("ix_memberships_org_id", "memberships", ["org_id"])
    op.create_table(
        "queue_claims",
        sa.Column("project_id", sa.Uuid(), nullable=False),
        sa.Column("queue_id", sa.Uuid(), nullable=False),
        sa.Column("item_id", sa.Uuid(), nullable=False),
        sa.Column("reviewer", sa.Text(collation="C"), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("claimed_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("claimed_until", sa.DateTime(timezone=True)),
        sa.Column("put_off_at", sa.DateTime(timezone=True)),
        sa.ForeignKeyConstraint(
            ["project_id", "queue_id", "item_id"],
            ["queue_items.project_id", "queue_items.queue_id", "queue_items.id"],
            name="fk_queue_claims_project_id_queue_items",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("project_id", "item_id", "reviewer", "queue_id", name="pk_queue_claims"),
    )
    op.create_index(
        "claims_by_reviewer",
        "queue_claims",
        ["project_id", "queue_id", "reviewer", "seq"],
        postgresql_where=sa.text("claimed_at > '-infinity'"),
    )
    op.create_index(
        "claims_put_off",
        "queue_claims",
        ["project_id", "queue_id", "reviewer", "put_off_at"],
        postgresql_where=sa.text("put_off_at IS NOT NULL"),
    )
    op.create_index(
        "one_claim_per_reviewer",
        "queue_claims",
        ["project_id", "queue_id", "reviewer"],
        unique=True,
        postgresql_where=sa.text("claimed_until IS NOT NULL"),
    )
    op.create_table(
        "reviews",
        sa.Column("project_id", sa.Uuid(), nullable=False),
        sa.Column("queue_id", sa.Uuid(), nullable=False),
        sa.Column("item_id", sa.Uuid(), nullable=False),
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("reviewer", sa.Text(collation="C"), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("answers", sa.JSON(), nullable=False),
        sa.Column("published", sa.Boolean(), nullable=False),
        sa.Column("saw_other_scores", sa.Boolean(), nullable=False),
        sa.Column("note", sa.Text()),
        sa.Column("correction", sa.JSON()),
        sa.Column("dataset", sa.Text()),
        sa.Column("dataset_case", sa.JSON()),
        sa.Column("seconds", sa.Double()),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("superseded_at", sa.DateTime(timezone=True)),
        sa.ForeignKeyConstraint(
            ["project_id", "queue_id", "item_id"],
            ["queue_items.project_id", "queue_items.queue_id", "queue_items.id"],
            name="fk_reviews_project_id_queue_items",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("project_id", "queue_id", "item_id", "id", name="pk_reviews"),
    )
    op.create_index(
        "one_current_review",
        "reviews",
        ["project_id", "item_id", "reviewer"],
        unique=True,
        postgresql_where=sa.text("superseded_at IS NULL AND outcome <> 'decision'"),
    )
    op.create_index(
        "reviews_waiting",
        "reviews",
        ["project_id", "queue_id", "reviewer"],
        postgresql_where=sa.text("NOT published AND superseded_at IS NULL"),
    )
    op.create_table(
        "webhook_deliveries",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("webhook_id", sa.Uuid(), nullable=False),
        sa.Column("log_id", sa.Uuid(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("seq", sa.BigInteger()),
        sa.Column("status", sa.Text(), server_default="pending", nullable=False),
        sa.Column("attempts", sa.Integer(), server_default="0", nullable=False),
        sa.Column("response_status", sa.Integer()),
        sa.Column("error", sa.Text()),
        sa.Column("attempted_at", sa.DateTime(timezone=True)),
        sa.Column("due_at", sa.DateTime(timezone=True)),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.ForeignKeyConstraint(
            ["webhook_id"], ["webhooks.id"], name="fk_webhook_deliveries_webhook_id_webhooks", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_webhook_deliveries"),
    )
    op.create_index(
        "deliveries_due", "webhook_deliveries", ["webhook_id", "due_at"], postgresql_where=sa.text("due_at IS NOT NULL")
    )
    op.create_index("deliveries_in_order", "webhook_deliveries", ["webhook_id", "id"])


def _protect_tables() -> None:
    confine_to_project(
        "traces", "observations", "trace_terms", "score_configs", "scores",
        "queues", "queue_counts", "queue_fills", "queue_items", "queue_claims", "reviews",
        "media", "trace_media", "import_progress", "datasets", "dataset_cases", "runs", "model_prices",
        "tombstones", "deletions", "queue_samples",
    )  # fmt: skip
    confine("score_config_versions", f"project_id = {PROJECT}", "SELECT, INSERT")
    confine_directory("organisations", f"id = {ORG}")
    for table in ("projects", "memberships", "invitations", "past_members", "providers", "identities", "trace_usage"):
        confine_directory(table, f"org_id = {ORG}")
    confine_directory("jobs", f"org_id = {ORG}")
    confine_directory("api_keys", f"project_id = {PROJECT}")
    confine_directory("accounts", f"{ORG} = ANY(known_to)")
    for table in ("sessions", "account_links", "outbox"):
        confine_directory(table, "false")
    op.execute("CREATE POLICY anyone_sends ON outbox FOR INSERT WITH CHECK (true)")
    grant("attempts")
    op.execute("""
        CREATE VIEW roles WITH (security_invoker) AS SELECT * FROM memberships m WHERE coalesce(until > now(), true)
        AND (SELECT deleted_at FROM projects WHERE id = m.project_id) IS NULL""")
    grant("roles", "SELECT")
    grant("installation", "SELECT, UPDATE")
    op.execute("DO $$ BEGIN EXECUTE format('GRANT USAGE ON SCHEMA %I TO tracedesk_app', current_schema); END $$")

    # The view reads as its owner, whom row-level security does not bind, so it applies the tenant itself.
    op.execute(f"CREATE VIEW searchable_traces AS SELECT * FROM trace_terms WHERE project_id = {PROJECT}")
    grant("searchable_traces", "SELECT")

    # A project that the statistics have not seen looks empty, so that walking all its rows seems as cheap as a probe.
    # By default they wait until a table has grown by a tenth, which in a large one hides a large project.
    for table in ("traces", "scores", "queue_items", "queue_claims", "reviews", "dataset_cases"):
        op.execute(
            f"ALTER TABLE {table} SET (autovacuum_analyze_scale_factor = 0, autovacuum_analyze_threshold = 1000)"
        )

    # Several times faster than the default compression, where the server was built with it.
    op.execute("""
        DO $$ BEGIN
            ALTER TABLE observations ALTER content SET COMPRESSION lz4;
            ALTER TABLE trace_terms ALTER terms SET COMPRESSION lz4;
        EXCEPTION WHEN feature_not_supported THEN NULL;
        END $$""")


def _protect_the_log() -> None:
    own_log = f"log_id IN ({PROJECT}, {ORG})"
    confine("audit_entries", own_log, "SELECT, INSERT")
    confine("audit_heads", own_log, "SELECT, INSERT, UPDATE")
    confine("audit_inbox", f"{ORG} IS NULL OR {own_log}", "SELECT, INSERT, DELETE")
    grant("audit_keys", "SELECT, INSERT")
    for table in ("webhooks", "webhook_deliveries"):
        confine_directory(table, own_log)

    # The one way in which the application removes a sealed entry: after deleting its whole organisation.
    op.execute("REVOKE UPDATE, DELETE ON projects FROM tracedesk_app")
    grant("projects", "UPDATE (name, retention_days, deleted_at)")
    op.execute("""
        CREATE FUNCTION forget_orphaned_log(log uuid, most int) RETURNS bigint LANGUAGE sql SECURITY DEFINER
        BEGIN ATOMIC
            WITH orphan AS (SELECT log AS id WHERE NOT EXISTS (SELECT FROM organisations WHERE id = log)
                                               AND NOT EXISTS (SELECT FROM projects WHERE id = log)),
            unsealed AS (DELETE FROM audit_inbox WHERE log_id = (SELECT id FROM orphan)),
            head AS (DELETE FROM audit_heads WHERE log_id = (SELECT id FROM orphan)),
            sealed AS (DELETE FROM audit_entries WHERE log_id = log AND seq IN (
                SELECT seq FROM audit_entries WHERE log_id = (SELECT id FROM orphan) ORDER BY seq LIMIT most
            ) RETURNING 1)
            SELECT count(*) FROM sealed;
        END""")
    op.execute("REVOKE ALL ON FUNCTION forget_orphaned_log FROM PUBLIC")
    grant("FUNCTION forget_orphaned_log", "EXECUTE")
