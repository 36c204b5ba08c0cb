from encoders.conftest import empty_store, local_workers, pictures, visual_words

__all__ = ["empty_store", "local_workers", "pictures", "visual_words"]
