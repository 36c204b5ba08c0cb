"""The kinds of search that methods serve and the evaluator scores."""

from enum import StrEnum

from semalign.core.features import Modality


class Task(StrEnum):
    """A kind of search, named QUERY_to_GALLERY. docs/evaluation.md describes each."""

    IMAGE_TO_IMAGE = "image_to_image"
    IMAGE_TO_TEXT = "image_to_text"
    TEXT_TO_IMAGE = "text_to_image"
    IMAGE_TO_CAPTION = "image_to_caption"
    CAPTION_TO_IMAGE = "caption_to_image"
    WORD_TO_IMAGE = "word_to_image"

    @property
    def asks(self) -> Modality:
        """The modality of the queries."""
        return "image" if self.startswith("image") else "text"

    @property
    def answers(self) -> Modality:
        """The modality that a gallery item must have."""
        return "image" if self.endswith("image") else "text"

    @property
    def crosses(self) -> bool:
        """Whether it is cross-modal. Only in the other case does a gallery image show its text."""
        return self.asks != self.answers


ITEM_TASKS = (Task.IMAGE_TO_IMAGE, Task.IMAGE_TO_TEXT, Task.TEXT_TO_IMAGE)
"""Whole items search each other. Relevant are those that share a label, or else the own pair."""
CAPTION_TASKS = {
    Task.IMAGE_TO_CAPTION: Task.IMAGE_TO_TEXT,
    Task.CAPTION_TO_IMAGE: Task.TEXT_TO_IMAGE,
}
"""Each caption stands alone, and only its own picture is relevant. A method sees the item task."""
SCORED_TASKS = (*ITEM_TASKS, *CAPTION_TASKS)
"""Those on which methods are scored. Search by words is scored by the stage `words`."""
