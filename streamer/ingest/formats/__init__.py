"""From a raw record, whatever wrote it, to posts and deletions."""
