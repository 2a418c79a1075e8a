"""Which papers there are, and who cites whom."""

from .assembly import IMPORTED, CorpusTables, assemble, corpus_tables, frozen_corpus, is_live, own_corpus

__all__ = ["IMPORTED", "CorpusTables", "assemble", "corpus_tables", "frozen_corpus", "is_live", "own_corpus"]
