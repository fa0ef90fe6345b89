"""What the two benchmarks need before they load a converted dataset.

Scene-Graph-Benchmark is described at its commit 6f75881, and SGG-Benchmark at a664201.
"""

from pathlib import Path

from sgg_core.data.dataset import Dataset
from sgg_core.formats.datasets import vg_hdf5


def for_coco(dataset: Dataset, folder: Path) -> str:
    return f"""\
In SGG-Benchmark's configuration, set datasets.type to coco and datasets.data_dir to {folder}.
It leaves out, without a word, every image whose photo is not in the folder of its split."""


def for_hdf5(dataset: Dataset, folder: Path) -> str:
    objects, predicates = len(dataset.vocabulary.objects), len(dataset.vocabulary.predicates)
    return f"""\
Scene-Graph-Benchmark is written for VG150, and needs these edits.
1. In maskrcnn_benchmark/data/datasets/visual_genome.py, make this the body of load_image_filenames. Its own \
demands 108,073 images, and after a missing photo pairs every image with another's.
       images = json.load(open(image_file, encoding="utf-8"))
       return [os.path.join(img_dir, image["file_name"]) for image in images], images
2. In the same file, change num_val_im=5000 to num_val_im={len(dataset.splits.get("val", ()))}, both in \
VGDataset.__init__ and in get_VG_statistics.
3. In maskrcnn_benchmark/config/paths_catalog.py, set these paths of VG_stanford_filtered_with_attribute:
       img_dir: {folder / vg_hdf5.PHOTOS}
       roidb_file: {folder / vg_hdf5.TABLES}
       dict_file: {folder / vg_hdf5.DICTIONARY}
       image_file: {folder / vg_hdf5.IMAGE_DATA}
4. Under MODEL, set ROI_BOX_HEAD.NUM_CLASSES {objects + 1}, ROI_RELATION_HEAD.NUM_CLASSES {predicates + 1} and \
ROI_ATTRIBUTE_HEAD.NUM_ATTRIBUTES 1.
5. Replace its zeroshot_triplet.pytorch, which is VG150's, with what sgg-lens data zero-shot writes."""
