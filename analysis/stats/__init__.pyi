from .base_rate import expected_outcomes as expected_outcomes
from .clusters import cluster_test as cluster_test
from .roc import auc as auc
from .roc import auc_interval as auc_interval
from .roc import percent_correct as percent_correct
from .two_sample import compare_means as compare_means
from .two_sample import mean_estimate as mean_estimate
