"""The pretrained peer: a frozen ResNet-18 with a linear head. It needs the benchmark extra."""

from itertools import batched, groupby

import numpy as np
import timm
import torch
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

MODEL_NAME = "timm/resnet18.a1_in1k"
PENALTIES = (1e-4, 4e-4, 1.6e-3, 6.4e-3, 2.56e-2)
# Batches in the channels-last layout are the network's fastest mode on a CPU.
BATCH_SIZE = 16


class ResNetFeatures:
    """The spatial mean of each of the four stages, on images at their own size."""

    def __init__(self):
        network = timm.create_model(
            f"hf_hub:{MODEL_NAME}", pretrained=True, features_only=True, out_indices=(1, 2, 3, 4)
        )
        self.network = network.eval().to(memory_format=torch.channels_last)
        self.mean, self.std = (torch.tensor(network.pretrained_cfg[key]) for key in ("mean", "std"))
        self.stage_widths = np.array(network.feature_info.channels())

    @torch.inference_mode()
    def transform(self, images, n_threads):
        torch.set_num_threads(n_threads)
        rows = []
        for _, same_size in groupby(images, np.shape):
            for batch in batched(same_size, BATCH_SIZE, strict=False):
                inputs = (torch.from_numpy(np.stack(batch)) / 255 - self.mean) / self.std
                stages = self.network(inputs.permute(0, 3, 1, 2))
                rows.append(torch.cat([stage.mean(dim=(2, 3)) for stage in stages], dim=1).numpy())
        return np.vstack(rows).astype(np.float64)

    def fit_head(self, features, labels, penalty):
        """Fit class-balanced ridge regression, with the same total variance for each stage."""
        scales = []
        for std in np.split(features.std(axis=0), np.cumsum(self.stage_widths)[:-1]):
            # As in DeepCA's head, the offset keeps channels that are rarely active from being amplified.
            scale = 1 / (std + 0.05 * std.mean())
            scales.extend(scale / np.linalg.norm(scale * std) / len(self.stage_widths) ** 0.5)
        ridge = RidgeClassifier(penalty * len(labels), class_weight="balanced")
        return make_pipeline(
            StandardScaler(with_std=False), FunctionTransformer(lambda rows: rows * scales), ridge
        ).fit(features, labels)
