import pytest

from ideatrace.studies.errors import IdeatraceError
from ideatrace.studies.loading import load_study
from ideatrace.studies.sections.literature import PUBLISHED_STRATEGIES
from ideatrace.studies.templates import FOLDER, template_names

BASE = "name: a\ntopics: [T]\ncorpus: {sources: [{starter: true}]}\n"


def load(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "study.yaml"
    path.write_bytes(text.encode(encoding))
    return load_study(path)


def aliased(form, times):
    return "name: a\na0: &a0 {k: v}\n" + "".join(f"a{n + 1}: &a{n + 1} {form.format(n)}\n" for n in range(times))


def test_numbers_that_have_one_reading_get_it_and_aliases_work(tmp_path):
    models = "[&m {model: openai/x, revision: 1234e56, price: {input: 1e-6, output: 2E3}}, {<<: *m, model: openai/y}]"
    study = load(tmp_path, BASE + f"seed: 007\nbudget: 1e3\ngenerators: {models}\nretrieval: {{strategies: [none]}}")
    second = study.generators[1]
    assert (study.seed, study.budget, second.price.input, second.price.output) == (7, 1000, 0.000001, 2000)
    assert (second.model, second.revision) == ("openai/y", "1234e56")


def test_only_the_name_is_required_and_numbers_default_to_the_protocol(tmp_path):
    study = load(tmp_path, "name: just-a-name")
    assert (study.retrieval.sets, study.retrieval.papers, study.ideas.per_set) == (10, 8, 5)
    assert study.ideas.temperature == 1
    assert study.retrieval.strategies == PUBLISHED_STRATEGIES
    assert study.attribution is None and study.judging is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BASE + "retrival: {}", 'unknown "retrival"; did you mean "retrieval"?'),
        (BASE + "ideas: {perset: 2}", 'ideas: unknown "perset"; did you mean "per_set"?'),
        (
            BASE + "generators: [{model: openai/x, baseurl: u}]",
            'generators[1]: unknown "baseurl"; did you mean "base_url"?',
        ),
        (BASE + "generators: [opnai/x]", 'generators[1].model: provider: unknown "opnai"; did you mean "openai"?'),
        (BASE + "generators: [gpt]", 'must be provider/name, such as "openai/gpt"'),
        (BASE + "generators: [openai/x, openai/x]", "listed twice; give each a different `label`"),
        (
            BASE + "generators: [{model: hf/a/b, base_url: 'http://127.0.0.1'}]",
            "base_url is a setting of openai models",
        ),
        (BASE + "generators: [openai/x, {model: openai/x, label: y, concurrency: 2}]", "would make the same calls"),
        (BASE + "generators: [{model: openai/x, base_url: 'http://127.0.0.1:99999'}]", "port must be a number"),
        (BASE + "generators: [openai/x]\nattribution: {topics: []}", "attribution.topics: must be a number of topics"),
        (BASE + "generators: [openai/x]\nattribution: {shuffled_ideas: 1}", "each of `shuffles` orders"),
        (BASE + "generators: [openai/x]\nattribution: {decoy: {title: A}}", "give both `title` and `abstract`"),
        (BASE + "generators: [{model: openai/x, reports_sources: before}]", 'unknown "before"'),
        (BASE + "embedder: vllm/a/b", "vllm only writes and judges"),
        (BASE + "generators: [hf/./absent]", "there is no folder"),
        (BASE + "generators: [{model: openai/x, weights: openai/y}]", "needs open weights"),
        (BASE + "generators: openai/x", "generators: must be a list"),
        (BASE + "retrieval: {sets: 0}", "retrieval.sets: Input should be greater than or equal to 1"),
        (BASE + "retrieval: {sets: yes}", "retrieval.sets: must be a whole number"),
        (BASE + "retrieval: {sets: '5'}", "without quotes"),
        (BASE + "retrieval:\n  sets:\n", "retrieval.sets: has no value"),
        (BASE + "retrieval:\n\tsets: 5", "line 5 has a tab or a no-break space"),
        (BASE + "retrieval:\n\xa0\xa0sets: 5", "line 5 has a tab or a no-break space"),
        (BASE.replace("name: ", "name:\xa0"), "line 1 has a tab or a no-break space"),
        (BASE + "retrieval: {strategies: []}", "retrieval.strategies: must not be empty"),
        (BASE + "topics: [U]", 'line 4: not valid YAML: "topics" is set twice'),
        (BASE + "ideas: {per_set: 2", "not valid YAML"),
        (BASE + "attribution: {}", "generators: attribution needs ideas"),
        (
            BASE + "generators: [openai/x]\nattribution: {topics: [t]}",
            'attribution.topics: unknown "t"; did you mean "T"?',
        ),
        (BASE + "generators: [openai/x]\njudging: {judges: [openai/x], metrics: [qualty]}", 'did you mean "quality"?'),
        (BASE + "generators: [openai/x]\nretrieval: {sets: 1000}\nideas: {per_set: 1000}", "the limit is 2,000,000"),
        ("name: a\ntopics: [T, T]", 'topics: "T" is listed twice'),
        ("name: a\ntopics: [T]", "corpus: needed to retrieve literature"),
        ("name: a\ncorpus: {sources: [{file: absent.csv}]}", "corpus.sources[1].file: there is no file"),
        ("name: ../elsewhere", "name: may hold only letters"),
        ("seed: 1", "name: required"),
        ("name: a\nseed: 010", "line 2: 010 may mean 10 or, in base 8, 8"),
        ("name: a\nbudget: 0_500", "may mean 500 or, in base 8, 320"),
        ("name: a\nseed: 1:30", "line 2: YAML reads 1:30 in base 60"),
        ("name: a\nbudget: 1:30.5", "in base 60"),
        (BASE + "generators: [{model: openai/x, extra_body: {a: [1e-2]}}]", "line 4: 1e-2 may be a number or text"),
        (BASE + "idea_sets: {generators: openai/x, cards: 1}", "idea_sets.cards: Input should be greater than or"),
        (BASE + "training: {base: hf/x, grpo: true, cards: 1}", "training.cards: Input should be greater than or"),
        (BASE + "training: {base: hf/x, grpo: {rollouts: 1}}", "training.grpo.rollouts: Input should be greater"),
        ("name: a\nbudget:", "budget: has no value"),
        ("name: a\ncorpus: {sources: [{starter: true}], budget: }", "corpus.budget: has no value"),
        ("name: a\nseed: !!bool maybe", 'line 2: "maybe" is no valid bool'),
        ("name: a\ntopics: &t [*t]", "the alias *t is inside the value that it names"),
        pytest.param("name: a\ntopics: " + "[" * 5000, "nested more than 50 deep", id="nested"),
        pytest.param(aliased("[*a{0}]", 99), "nested more than 50 deep", id="nested by aliases"),
        pytest.param(aliased("[*a{0}, *a{0}]", 40), "over 1,000,000 characters", id="doubled lists"),
        pytest.param(aliased("{{<<: [*a{0}, *a{0}]}}", 20), "over 1,000,000 characters", id="doubled merges"),
        ("", "a mapping of settings"),
        pytest.param("name: a\n#" + "x" * 1_000_000, "larger than 1,000,000 bytes", id="huge"),
    ],
)
def test_a_mistake_gets_one_message_that_names_its_field(tmp_path, text, message):
    with pytest.raises(IdeatraceError) as raised:
        load(tmp_path, text)
    [line] = str(raised.value).splitlines()
    assert line.startswith(str(tmp_path / "study.yaml")) and message in line


def test_a_password_in_a_url_is_refused_and_not_repeated(tmp_path):
    with pytest.raises(IdeatraceError, match="no password") as raised:
        load(tmp_path, BASE + "generators: [{model: openai/x, base_url: 'http://me:hunter2@127.0.0.1/v1'}]")
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_is_the_same_study(tmp_path, encoding):
    text = BASE.replace("[T]", "[Théorie]")
    assert load(tmp_path, text.replace("\n", "\r\n"), encoding) == load(tmp_path, text)


def test_a_bare_heading_asks_for_its_section(tmp_path):
    assert load(tmp_path, BASE + "generators: [openai/x]\nattribution:\n").attribution is not None


def test_paths_are_relative_to_the_study_file(tmp_path):
    (tmp_path / "papers.csv").touch()
    (tmp_path / "weights").mkdir()
    study = load(tmp_path, "name: a\ncorpus: {sources: [{file: papers.csv}]}\nembedder: hf/weights")
    assert (study.corpus.sources[0].file, study.embedder.folder) == (tmp_path / "papers.csv", tmp_path / "weights")


def test_every_template_is_a_study_and_paper_is_the_full_protocol():
    studies = {name: load_study(FOLDER / f"{name}.yaml") for name in template_names()}
    assert set(studies) == {"api", "citations", "idea-sets", "idea-sets-paper", "paper", "starter"}
    assert [name for name, study in studies.items() if study.retrieval.limit_to_pools] == ["paper"]
    paper = studies["paper"]
    assert (len(paper.topics), paper.retrieval.sets, paper.retrieval.papers, paper.ideas.per_set) == (15, 10, 8, 5)
    recipe = studies["idea-sets-paper"].training
    assert (recipe.sft.learning_rate, recipe.sft.batch, recipe.sft.epochs, recipe.lora) == (5e-6, 64, 1, None)
    assert (recipe.grpo.learning_rate, recipe.grpo.prompts, recipe.grpo.rollouts, recipe.grpo.steps) == (
        1e-6,
        12,
        4,
        600,
    )


@pytest.mark.parametrize("name", ["out/quality", "./out/quality", "{}/out/quality"])
def test_a_generator_may_name_a_folder_that_training_will_write(tmp_path, name):
    (tmp_path / "i.jsonl").touch()
    text = BASE + "instances: {files: [i.jsonl]}\ntraining: {base: hf/a/b, output: out, grpo: {objectives: quality}}\n"
    study = load(tmp_path, text + f"generators: ['hf/{name.format(tmp_path)}']")
    assert [spec.folder for spec in study.untrained] == [tmp_path / "out" / "quality"]
    with pytest.raises(IdeatraceError, match="there is no folder"):
        load(tmp_path, text + "generators: [hf/./out/darling]")


def test_a_base_that_thinks_needs_a_teacher_that_shows_its_thinking(tmp_path):
    (tmp_path / "i.jsonl").touch()
    text = BASE + "instances: {files: [i.jsonl]}\ntraining:\n  base: {model: hf/a/b, reasoning: on}\n  sft:\n"
    assert load(tmp_path, text + "    teacher: {model: hf/a/c, reasoning: on}").training.sft.teacher.thinks
    with pytest.raises(IdeatraceError, match="give the teacher `reasoning`"):
        load(tmp_path, text + "    teacher: hf/a/c")
    with pytest.raises(IdeatraceError, match="the teacher's API hides its models' thinking"):
        load(tmp_path, text + "    teacher: {model: openai/c, reasoning: on}")
