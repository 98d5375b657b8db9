"""Everything between the disk and the analysis: settings, discovery, cache, workers, suppression."""
