"""Rows drawn at random, apart from those that `data.group` links."""

from pipeline.protocols import Partition, Protocol
from pipeline.protocols.stratified import stratified_split


class Random(Protocol):
    name = "random"
    design = "stratified"
    caption = "Under random, a repeated row can be in both training and test."
    optimistic = True
    rotates = True

    def split(self, repeat: int) -> Partition:
        return stratified_split(self.data, self.data.groups, self.settings, repeat)
