"""Words, phrases and passages. Nothing here touches a store."""
