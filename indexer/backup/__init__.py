"""Both stores of a local home, into one file and out of it again."""

from indexer.backup.archive import BackupSummary
from indexer.backup.restoring import restore
from indexer.backup.saving import back_up

__all__ = ["BackupSummary", "back_up", "restore"]
