from semalign.sources.loading import load_dataset


def test_the_published_set(benchmark_data):
    dataset = load_dataset(benchmark_data("pascal-sentences"))
    assert dataset.labels.sum(axis=0).tolist() == [50] * 20
    assert sum(len(row.texts) for row in dataset.pictures().entries) == 4998
    assert dataset.items["text"].str.contains(" & ").sum() == 4
    manifest = benchmark_data("pascal-multilabel.csv").read_text().replace('""', '"')
    assert all(text in manifest for text in dataset.items["text"])
