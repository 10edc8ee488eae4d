from tests.harness import make_task
from weka_ca.evaluation.pools import ThreadPool
from weka_ca.evaluation.resampling import ResamplingConfig, make_splits
from weka_ca.evaluation.runner import Job, run_folds
from weka_ca.learners.learner import Learner


def test_learners_share_preprocessing_only_with_the_same_selection():
    task = make_task()
    (split,) = make_splits(task, ResamplingConfig(holdout=0.3))
    learners = (Learner("J48", "none"), Learner("NaiveBayes", "cfs"), Learner("ZeroR", "cfs"))
    selected = {
        record.classifier: record.selected
        for record in run_folds([Job(task, split, learners)], ThreadPool(2))
    }
    assert selected["J48"] is None
    assert "a" in selected["NaiveBayes"] and selected["ZeroR"] == selected["NaiveBayes"]
