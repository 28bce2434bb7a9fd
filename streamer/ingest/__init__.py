"""The way in: sources are framed into records, decoded into posts, scored and committed."""
