from weka_ca.report.formatting import make_full_labels, make_short_labels


def test_short_labels_are_unique_and_at_most_30_characters():
    template = "weka.classifiers.meta.Bagging -P 100 -S 1 -num-slots 1 -I {} -W weka.classifiers.trees.J48"
    specs = ["weka.classifiers.lazy.IBk -K 3", "J48", "weka.classifiers.trees.J48"]
    specs += [template.format(10), template.format(20)]
    labels = list(make_short_labels(specs).values())
    assert labels[:3] == ["IBk -K 3", "J48 [2]", "J48 [3]"]
    assert len(set(labels)) == 5 and max(map(len, labels)) <= 30
    assert make_full_labels(specs)[specs[4]] == f"{specs[4]} [5]" and labels[4].endswith(" [5]")
