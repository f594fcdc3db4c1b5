from mediastance.app.labelling.guide import render_guide
from mediastance.core.workspace import Workspace


def test_labellers_on_another_topic_get_no_rules_about_police(tmp_path):
    study = Workspace.create(tmp_path)
    assert "Officers" in render_guide(study)
    path = study.root / "study.toml"
    path.write_text(path.read_text().replace('"Police', '"Judges'))
    guide = render_guide(Workspace.open(study.root))
    assert "Entailment" in guide and "olice" not in guide
