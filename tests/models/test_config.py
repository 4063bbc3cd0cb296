import pytest

from stream.events.errors import ConfigError
from stream.models import config


@pytest.fixture
def load(tmp_path):
    def load(text, preset=None):
        path = tmp_path / "model.toml"
        path.write_text(text, encoding="utf-8")
        return config.load(preset, path)

    return load


def test_leagues_map_to_presets_overrides_and_whole_models(load):
    loaded = load("""\ufeff
        preset = "elo"
        model.k = 30
        [leagues]
        a = "Football"
        b = { home_advantage = 0 }
        c = { preset = "elo", momentum = 0.5 }
        d = { type = "elo" }
    """)
    preset = config.load("elo").model
    assert loaded.model_for("other").k == 30
    assert loaded.model_for("a") == config.load("football").model
    assert (loaded.model_for("b").k, loaded.model_for("b").home_advantage) == (30, 0)
    assert (loaded.model_for("c").k, loaded.model_for("c").momentum) == (preset.k, 0.5)
    assert loaded.model_for("d").momentum == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('preset = "footy"', "unknown `preset` 'footy'; the presets are"),
        ('preset = "elo"\nmodel.momentun = 0.1', "model: unknown key `momentun` (did you mean `momentum`?)"),
        ('[leagues.nba]\ntype = "elo"\nk = "big"', "leagues.nba.k: "),
        ('[leagues.nba]\ntype = "elo"\nk = nan', "leagues.nba.k: "),
        (
            '[[model.terms]]\nname = "s"\nkernels = [{ type = "constant", sd = -1 }]',
            "model.terms[0].kernels[0].sd",
        ),
        ('[[model.terms]]\nname = "s"\nkernels = [{ type = "matern12", sd = 1 }]', "missing key `years`"),
        ('alerts.rules = ["upsets"]', "alerts.rules[0]"),
        ("leagues = 3", "`leagues` must be a table"),
        ("version = 2", "needs a newer skillstream"),
        ("preset = elo", "not valid TOML"),
        ("a = " + "[" * 5000, "not valid TOML"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_names_the_file_and_the_key(load, text, message):
    with pytest.raises(ConfigError) as error:
        load(text)
    assert "model.toml: " in str(error.value)
    assert message in str(error.value)


def test_a_preset_serves_only_a_file_without_a_model(load):
    assert load("journal_size = 5", "elo").model == config.load("elo").model
    with pytest.raises(ConfigError, match="names its own model"):
        load('preset = "generic"', "elo")


@pytest.mark.parametrize("preset", config.preset_names())
def test_a_stored_configuration_comes_back_the_same(preset):
    original = config.from_dict({"preset": preset, "leagues": {"a": "elo"}, "alerts": {"jump": 9}})
    restored = config.loads(config.dumps(original))
    assert (restored, restored.fingerprint) == (original, original.fingerprint)


def test_only_what_can_change_an_output_changes_the_fingerprint(load):
    plain = load("").fingerprint
    assert (
        load('journal_size = 1_000_000\n[[webhooks]]\nname = "a"\nurl = "http://localhost:1"').fingerprint
        == plain
    )
    assert load("model.noise = 3").fingerprint != plain
