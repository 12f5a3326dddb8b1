import io

import numpy as np
import pytest
from PIL import Image

from spikeising.plots.png import to_png


@pytest.mark.parametrize("shape", [(1, 1), (7, 5), (40, 301)])
def test_pillow_reads_back_every_pixel_and_the_resolution(shape):
    pixels = np.random.default_rng(0).integers(0, 256, (*shape, 4), dtype=np.uint8)
    png = to_png(pixels.data, 300)
    Image.open(io.BytesIO(png)).verify()
    image = Image.open(io.BytesIO(png))
    assert np.array_equal(image, pixels[..., :3])
    assert image.info["dpi"] == pytest.approx((300, 300), abs=0.01)
