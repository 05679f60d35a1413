from datetime import datetime
from typing import Any

from sqlalchemy import Text
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.orm import Mapped, mapped_column

from tracedesk.platform.models import HexId, ProjectModel, Timestamp, time_of_insert


class Deletion(ProjectModel):
    """Its traces are those whose tombstones name it, so it holds no filter and no end user's id."""

    __tablename__ = "deletions"

    id: Mapped[str] = mapped_column(HexId, primary_key=True)
    kind: Mapped[str] = mapped_column(Text)
    # For retention: the scores from before this time go too.
    cutoff: Mapped[datetime | None] = mapped_column(Timestamp)
    deleted: Mapped[dict[str, Any]] = mapped_column(JSONB)
    confirmed_at: Mapped[datetime] = time_of_insert()
    finished_at: Mapped[datetime | None] = mapped_column(Timestamp)
