"""The kinds of search that methods serve and the evaluator scores."""

from enum import StrEnum
from typing import Literal, Self

from semalign.core.features import Modality

RelevantBy = Literal["label", "picture", "words"]


class Task(StrEnum):
    """A kind of search, which is written as its name.

    Attributes:
        asks: The one modality that a query shows.
        answers: The modality that a gallery item must have.
        shows_text: Whether a gallery picture may show its text as well.
        relevance: What a right answer has: a "label" of the query's item (without labels, it
            is that item), the query's own "picture", or its "words" in hidden captions.
    """

    IMAGE_TO_IMAGE = "image_to_image", "image", "image", True, "label"
    IMAGE_TO_TEXT = "image_to_text", "image", "text", False, "label"
    TEXT_TO_IMAGE = "text_to_image", "text", "image", False, "label"
    IMAGE_TO_CAPTION = "image_to_caption", "image", "text", False, "picture"
    CAPTION_TO_IMAGE = "caption_to_image", "text", "image", False, "picture"
    WORD_TO_IMAGE = "word_to_image", "text", "image", True, "words"

    asks: Modality
    answers: Modality
    shows_text: bool
    relevance: RelevantBy

    def __new__(
        cls, name: str, asks: Modality, answers: Modality, shows_text: bool, relevance: RelevantBy
    ) -> Self:
        """Make a member from its row in the table above."""
        task = str.__new__(cls, name)
        task._value_ = name
        task.asks = asks
        task.answers = answers
        task.shows_text = shows_text
        task.relevance = relevance
        return task

    @classmethod
    def named(cls, name: str) -> "Task":
        """The task that is written as `name`."""
        return cls[name.upper()]

    @property
    def crosses(self) -> bool:
        """Whether it leads from one modality to the other."""
        return self.asks != self.answers


ITEM_TASKS = (Task.IMAGE_TO_IMAGE, Task.IMAGE_TO_TEXT, Task.TEXT_TO_IMAGE)
"""Those in which one item asks for others."""
