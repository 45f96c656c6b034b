"""Speech corpora as their publishers lay them out, to manifests."""
