NO_EVAL = """\
id: no-eval
language: python
severity: error
message: Do not evaluate $CODE
rule:
  pattern: eval($CODE)
"""
APP = 'def run(text):\n    label = "é😀"; return eval(text)\n'
PACK = ".reef/rules/team.yml"


def with_pack(project, pack=NO_EVAL):
    project.settings("detect = false\n")
    project.write(PACK, pack)
    project.write("app.py", APP)
    return project


def places(result):
    return [(f["code"], f["subjectId"], f["line"]) for f in result.findings]
