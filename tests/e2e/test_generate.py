import re
import shlex

import pytest

from support.interface import subcommands_in
from support.programs import rdmatop, run

# Types a line into an interactive zsh, presses Tab, and prints what the line became.
ZSH_TAB = r"""
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "fpath=($1 \$fpath); autoload compinit; compinit -u -D; PS1=; echo rea''dy"
zpty -r shell output '*ready*'
shift
for line; do
  zpty -w shell "$line"$'\t\C-aecho BE""GIN \C-e E""ND'
  zpty -r shell output '*BEGIN*END*'
  print -r -- ${${output##*BEGIN }% END*}
done
"""


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("completion")
    (folder / "rdmatop.bash").write_text(rdmatop("generate", "bash").stdout)
    (folder / "_rdmatop").write_text(rdmatop("generate", "zsh").stdout)
    return folder


def help_pages(*path):
    text = rdmatop(*path, "--help").stdout
    yield " ".join(("rdmatop", *path)), text
    for name in subcommands_in(text):
        yield from help_pages(*path, name)


def test_the_manual_page_has_every_command_and_option_and_no_roff_error():
    shown = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=300n", stdin=rdmatop("generate", "man").stdout)
    assert shown.stderr == ""
    sections = re.split(r"(?m)^   (?=rdmatop)", shown.stdout)[1:]
    pages = list(help_pages())
    assert len(pages) == len(sections) > 12
    for (command, page), section in zip(pages, sections):
        assert section.startswith(command)
        for option in re.findall(r"(?m)^ +(--[\w-]+)", page):
            assert option in section, command


@pytest.mark.parametrize(
    "words, offered",
    [
        (["pl"], ["plan"]),
        (["ar", "--device", "set", "o"], ["on", "off"]),
        (["ar", "on", "--d"], ["--dry-run", "--device", "--disable"]),
        (["ar", "check", "--expect", ""], ["on", "off"]),
        (["plan", "--nccl", "=", "al"], ["alltoall"]),
        (["plan", "--nodes", ""], []),
        (["probe", "xrc"], []),
        (["probe", "--transport", "u"], ["uc", "ud"]),
        (["probe", "capacity", "--transport", ""], ["rc", "uc", "ud"]),
        (["ar", "set", "roce_tx"], ["roce_tx_window_en="]),
        (["ar", "--tool", "rdmatop.b"], ["rdmatop.bash"]),
    ],
)
def test_bash_completes(scripts, words, offered):
    script = f"""cd {scripts}; source ./rdmatop.bash; COMP_WORDS=(rdmatop {shlex.join(words)}); COMP_CWORD={len(words)}
                 _rdmatop; printf '%s\\n' "${{COMPREPLY[@]}}" """
    assert run("bash", "-c", script).stdout.split() == offered


def test_the_bash_script_passes_shellcheck(scripts):
    assert run("shellcheck", scripts / "rdmatop.bash").stdout == ""


def test_zsh_completes(scripts):
    lines = {
        "rdmatop pl": "rdmatop plan",
        "rdmatop plan --nccl al": "rdmatop plan --nccl alltoall",
        "rdmatop ar --json on --dr": "rdmatop ar --json on --dry-run",
        "rdmatop ar set roce_tx": "rdmatop ar set roce_tx_window_en=",
    }
    done = run("zsh", "-f", "-c", ZSH_TAB, "zsh", scripts, *lines, env={"TERM": "vt100"})
    assert done.stdout.splitlines() == list(lines.values())
