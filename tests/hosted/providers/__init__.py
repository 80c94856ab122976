"""Each provider's API on loopback. A mock refuses what its provider is documented or reported to
refuse, and the fake's scripts decide what it answers."""
