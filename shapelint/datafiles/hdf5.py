"""HDF5 files, through pyfive. Only metadata is read, and external links are not followed."""

import pyfive  # type: ignore[import-untyped]

from shapelint.datafiles.dtypes import describe_array
from shapelint.datafiles.streams import BoundedFile, DataFileError, check_not_truncated
from shapelint.datafiles.summary import UNSUPPORTED_VALUE, Summarizer
from shapelint.ir.data import Content, LargeMappingInfo, MappingInfo
from shapelint.limits import LIMITS


def read_hdf5(file: BoundedFile) -> Content:
    root = pyfive.File(file)
    check_not_truncated(file.measure_size(), root._superblock._contents["end_of_file_address"])
    object_count = 0

    def describe_object(summarizer: Summarizer, value: object) -> Content:
        nonlocal object_count
        object_count += 1
        if object_count > LIMITS.max_hdf5_objects:
            raise DataFileError(f"has more than the limit of {LIMITS.max_hdf5_objects:,} groups and datasets")
        if isinstance(value, pyfive.Dataset):
            return describe_array(value.shape, value.dtype.kind)
        if not isinstance(value, pyfive.Group):
            return UNSUPPORTED_VALUE
        if len(value) > LIMITS.max_mapping_entries:
            return LargeMappingInfo(len(value), "hdf5")
        # h5py iterates in alphabetical order.
        entries = tuple((name, summarizer.summarize(_get_member(value, name))) for name in sorted(value))
        return MappingInfo(entries, "hdf5")

    return Summarizer(describe_object).summarize(root)


def _get_member(group: pyfive.Group, name: str) -> object:
    """Return a placeholder for a dangling link, or for a dataset that pyfive does not support."""
    try:
        member = group.get_lazy_view(name)
    except NotImplementedError:
        member = None
    return object() if member is None else member
