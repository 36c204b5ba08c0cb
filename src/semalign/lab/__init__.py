"""The comparison of methods: features, SMNs, RIS, PFAR, baselines, evaluation and projects."""
