"""The tables of vectors."""

from ..declaration import Check, Column, Table, known


def embeddings_table(name: str, description: str, key: tuple[str, ...]) -> Table:
    unit = Check(
        "vectors_have_unit_length",
        "Every embedding has length 1.",
        f"from {name} where not abs(list_dot_product(embedding, embedding) - 1) < 1e-3",
    )
    return Table(name, description, (*known(*key), Column("embedding", "FLOAT[]", "A unit vector.")), key, (unit,))


PAPER_EMBEDDINGS = embeddings_table(
    "paper_embeddings",
    "One row per paper that may join a literature set: its title and abstract, embedded.",
    ("paper_id", "embedder"),
)
TOPIC_EMBEDDINGS = embeddings_table("topic_embeddings", "One row per topic: its name, embedded.", ("topic", "embedder"))
IDEA_EMBEDDINGS = embeddings_table(
    "idea_embeddings", "One row per usable idea and view of it.", ("idea_id", "embedder", "view")
)
