"""Semi-supervised manifold alignment (Ham, Lee and Saul, 2005)."""

from semalign.core.estimator import PositiveGrid
from semalign.core.features import Modality
from semalign.lab.methods.pfar.base import Alignment
from semalign.lab.methods.pfar.manifold import Penalties
from semalign.lab.methods.tuning import GridPoint


class ManifoldAlignment(Alignment):
    """PFAR without the field: minimises Σ_labelled |f - target|² + mu Σ w_ij |f_i - f_j|²."""

    grids = ("image_mu", "text_mu")

    image_mu: PositiveGrid = 0.1
    text_mu: PositiveGrid = 0.1

    def _penalties(self, setting: GridPoint, modality: Modality) -> Penalties:
        return Penalties(mu1=setting[f"{modality}_mu"], mu2=0)
