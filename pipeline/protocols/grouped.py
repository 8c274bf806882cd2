"""Equal rows, and those that `data.group` links, stay together."""

from pipeline.protocols import Partition, Protocol
from pipeline.protocols.stratified import stratified_split


class Grouped(Protocol):
    name = "grouped"
    design = "stratified"
    caption = "Under grouped, rows with equal features stay on one side of every split."
    rotates = True

    def split(self, repeat: int) -> Partition:
        return stratified_split(self.data, self.data.families, self.settings, repeat)
