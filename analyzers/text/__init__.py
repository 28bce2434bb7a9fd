"""From characters to sentences, tokens, hashtag words and languages."""
