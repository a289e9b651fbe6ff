import html
import re

import pytest
from builder import rows

from registry import Workspace
from registry.model.entity import Ref
from registry.model.errors import Refused, RegistryError
from registry.publish.site.text import PAGE, is_web, page_of, public
from registry.text.secrets import LOCAL_PATH


@pytest.fixture
def out(tmp_path):
    return tmp_path / "site"


def words(out, page, section=None):
    """A page's visible text, or one section's."""
    markup = (out / page).read_text("utf-8").replace("<wbr>", "")
    markup = re.search(rf'<section[^>]* id="{section}".*?</section>' if section else "<main.*</main>", markup, re.S)[0]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


def everything(out):
    return {file.name: file.read_text("utf-8") for file in out.iterdir()}


def released(ws, name="v1", **signoff):
    ws.ready(name)
    if signoff:
        ws.api.signoff(name, **signoff)
    return ws.api.release(name)


def test_a_page_has_its_identity_composition_change_duties_and_runs(ws, out):
    ws.source("news", license="MIT", url="https://example.org/news")
    ws.corpus("v1", rows(range(10)))
    ws.corpus("v2", rows(range(4, 10)) + rows([20, 21], "news"), parent="v1", sources=["books", "news"])
    ws.config("corpus", "alias", expect={"sha256": ws.api.resolve("v2").sha256}, sources=["books"])
    ws.config("run", "tuned", corpus="alias")
    site = ws.api.site(out)
    assert site.folder == str(out) and site.pages[0] == "index.html" and site.problems == ()
    assert {*site.pages} == {file.name for file in out.glob("*.html")} and len(site.pages) == 7
    assert ws.api.resolve("v2").sha256 in words(out, "corpus-v2.html", "identity")
    assert "Books 6 – 75.0% News 2 – 25.0%" in words(out, "corpus-v2.html", "composition")
    assert "kept 6 reformatted 0 edited 0 renamed 0 removed 4 added 2" in words(out, "corpus-v2.html", "change")
    assert "This release uses Books by The books project." in words(out, "corpus-v2.html", "sources")
    assert "tuned" in words(out, "corpus-v2.html", "runs") and "tuned" not in words(out, "corpus-v1.html", "runs")
    assert "4 removed, 2 added" in words(out, "index.html", "lineage")
    for markup in everything(out).values():
        assert {*re.findall(r'href="([\w.-]+\.html)', markup)} <= {*site.pages}


def test_no_data_is_read_and_no_row_is_shown(ws, out):
    layout = {"id": "id", "source": "source", "text": "text", "facets": ["id", "text", "topic"]}
    ws.corpus("v1", rows(range(100, 105), topic="birds"), rows=layout)
    ws.corpus("v2", rows(range(100, 103), topic="birds"), parent="v1", change={"removed": 2, "private": True})
    ws.api.site(out)
    before = everything(out)
    assert not re.search("row number|r10[0-4]", "".join(before.values()))
    assert "birds 3" in words(out, "corpus-v2.html", "composition")
    for file in (ws.root / "data").iterdir():
        file.write_text("other bytes")
    ws.api.site(out)
    assert everything(out) == before


def test_a_private_benchmark_shows_only_as_counts(ws, out):
    item = "which of the seven keepers of the northern lighthouse wrote the last entry in the winter logbook"
    ws.corpus("v1", [{"id": "r1", "text": item, "source": "books"}])
    ws.jsonl("data/held.jsonl", [{"id": "item-77", "text": item}])
    ws.config("benchmark", "held", files="data/held.jsonl", rows={"id": "id"}, private=True)
    ws.config("policy", "default", benchmarks=["held"])
    assert ws.cli("scan", "v1").code == 1
    (ws.root / "data/held.jsonl").unlink()
    ws.api.site(out)
    assert "fail v1 against held: 1 exact" in words(out, "corpus-v1.html", "checks")
    assert not re.search("lighthouse|item-77", "".join(everything(out).values()))


def test_what_was_not_run_is_named_and_no_validator_is_loaded(ws, out):
    ws.corpus("v1", rows(range(3)))
    ws.write("validators/house.py", f"open({str(ws.root / 'ran')!r}, 'w')\n")
    ws.config("policy", "default", validators=["house"], signatures=1, forbid_sources=["books"])
    ws.api.site(out)
    ran, _, not_run = words(out, "corpus-v1.html", "checks").rpartition("not run")
    assert not (ws.root / "ran").exists()
    assert not_run.strip() == "bytes, git, secrets, disclosures, figures, policies, house, signatures"
    assert "From records alone" in ran and "fail it lists books, which the policy forbids" in ran
    assert "passed" not in words(out, "index.html", "versions")


def test_a_release_shows_what_it_stored_and_says_when_the_workspace_has_moved_on(ws, out):
    ws.corpus("v1", rows(range(3)))
    ws.config("policy", "default", signatures=1)
    release = released(ws, key=ws.key("reviewer"))
    ws.api.site(out)
    checks = words(out, "corpus-v1.html", "checks")
    assert release.digest in checks and "not run" not in checks
    assert all(" ".join(finding.message.split()) in checks for finding in release.findings)
    assert re.search("reviewer@example.org signed .* SHA256:", words(out, "corpus-v1.html", "signoffs"))
    assert "no longer matches" not in words(out, "corpus-v1.html")
    ws.source("books", license="CC-BY-NC-4.0")
    ws.api.site(out)
    assert "no longer matches this release" in words(out, "corpus-v1.html")
    assert "changed since" in words(out, "index.html", "versions")


def test_a_withdrawal_ends_the_pass_and_the_signoffs_and_shows_downstream(ws, out):
    ws.corpus("v1", rows(range(3)))
    released(ws, name="v1", key=ws.key("reviewer"))
    ws.corpus("v2", rows(range(4)), parent="v1")
    ws.corpus("v3", rows(range(5)), parent="v2")
    ws.api.withdraw("v1", "It holds personal data.")
    ws.api.site(out)
    page = words(out, "corpus-v1.html")
    assert "It holds personal data." in page and "passed the gate" not in page
    assert "There is none. Not counted: 1 sign-off" in words(out, "corpus-v1.html", "signoffs")
    assert "It descends from a withdrawn release: v1" in words(out, "corpus-v3.html")


def test_a_change_measured_against_other_bytes_is_not_shown(ws, out):
    ws.corpus("v1", rows(range(3)))
    ws.corpus("v2", rows(range(5)), parent="v1")
    ws.jsonl("data/v1.jsonl", rows(range(50, 60)))
    ws.api.stamp("v1", replace=True)
    ws.api.site(out)
    assert "2 added" not in words(out, "index.html") and "No record" in words(out, "corpus-v2.html", "change")


@pytest.mark.parametrize(
    ("path", "content", "pages"),
    [
        ("conf/corpus/v2.yaml", "parnet: v1\n", 2),
        ("manifests/corpus/v2.json", "{", 2),
        ("conf/policy/default.yaml", "forbid_sources: [nowhere]\n", 4),
        ("conf/registry.yaml", "licences: 3\n", 4),
    ],
)
def test_a_broken_file_is_named_and_stops_nothing_else(ws, out, path, content, pages):
    ws.corpus("v1", rows(range(3)))
    ws.config("corpus", "v2", parent="v1")
    ws.config("corpus", "v3", parent="v2")
    ws.write(path, content)
    site = ws.api.site(out)
    assert len(site.pages) == pages + 1 and "corpus-v1.html" in site.pages
    assert path in site.problems[0] and path in words(out, "index.html", "problems")
    assert (" pass" in words(out, "corpus-v1.html", "checks")) == (pages == 2)


def test_a_signoff_shows_whenever_it_was_made(ws, out):
    ws.corpus("v1", rows(range(3)))
    key = ws.key("late")
    ws.ready("v1")
    ws.api.signoff("v1", name="Early")
    assert [one.occasion for one in ws.api.resolve("v1").signoffs.standing] == ["for the next release"]
    ws.api.release("v1")
    ws.api.signoff("v1", key=key)
    ws.write("cards/v1.md", ws.read("cards/v1.md") + "\nOne more line.\n")
    ws.commit()
    ws.api.signoff("v1", name="Next")
    ws.api.site(out)
    for shown in (words(out, "corpus-v1.html", "signoffs"), " ".join(ws.cli("resolve", "v1").out.split())):
        assert re.search("Early.* in the release.* late@example.org.* after the release.* Next.* for the next", shown)
    ws.write("conf/allowed_signers", "")
    signoffs = ws.api.resolve("v1").signoffs
    assert "late@example.org" not in [one.name for one in signoffs.standing] and signoffs.void
    ws.config("policy", "default", forbid_sources=["nowhere"])
    resolved = ws.cli("resolve", "v1")
    assert resolved.code == 0 and "could not be verified" in resolved.out


def test_a_source_has_a_page_that_sets_holders_apart_from_the_unproven(ws, out):
    ws.source("news", url="https://example.org/news")
    ws.source("unused")
    ws.write("conf/source/broken.yaml", "titel: 1\n")
    ws.corpus("v1", rows(range(3)) + rows([9], "news"), sources=["books", "news"])
    ws.corpus("gone", rows(range(3)), parent="v1", sources=["books"])
    ws.config("corpus", "unread", parent="v1", sources=["books"])
    ws.config("corpus", "faulty", parnet="v1")
    ws.config("run", "tuned", corpus="v1")
    site = ws.api.site(out)
    holders, unproven = (words(out, "source-news.html", section) for section in ("holders", "unproven"))
    assert holders.endswith("v1 stamped it supplies 1 row, as measured tuned run declared it was trained on v1")
    assert "unread declared v1 had it" in unproven and "gone stamped" not in holders + unproven
    assert "There is none." in words(out, "source-unused.html", "holders")
    assert "source-broken.html" not in site.pages and "conf/source/broken.yaml" in site.problems[-1]


def test_a_page_lists_every_ancestor_and_says_what_blocks_a_release(ws, out):
    ws.corpus("v0", rows(range(3)))
    for number in range(1, 15):
        ws.config("corpus", f"v{number}", parent=f"v{number - 1}")
    ws.api.site(out)
    assert re.findall(r"v(\d+)", words(out, "corpus-v14.html", "ancestors")) == [str(n) for n in range(13, -1, -1)]
    assert "cannot be released" not in words(out, "corpus-v0.html")
    ws.config("policy", "default", forbid_sources=["books"])
    ws.api.site(out)
    assert "It cannot be released as it stands. 2 failures block it: sources" in words(out, "corpus-v0.html")


def test_a_change_has_facets_and_whole_values_and_nothing_that_is_inherited(ws, out):
    ws.source("teacher", type="model")
    ws.corpus("v0", rows(range(2)), limitations={"old": "It is old."})
    first = {"generated_by": ["teacher"], "dropped": {"old": "It is new."}, "corrected": {"source=books": "A slip."}}
    first["disclosures"] = {"made": {"state": "A model made it.", "accept": ["It is synthetic."]}}
    layout = {"id": "id", "source": "source", "facets": ["topic"]}
    ws.corpus("v1", rows(range(4), topic="birds"), parent="v0", rows=layout, **first)
    long = "word " * 60 + "end"
    values = rows(range(2), topic="birds") + rows([7, 8], topic="fish")
    ws.corpus("v2", values, parent="v1", params={"prompt": long})
    ws.api.site(out)
    change = words(out, "corpus-v2.html", "change")
    assert "By topic birds 4 → 2 (-2) fish 0 → 2 (+2)" in change
    assert f'Key In the parent Here params.prompt – "{long}" registry diff' in change


def test_a_description_that_opens_with_a_path_loses_only_the_path(ws, out):
    ws.corpus("v1", rows(range(3)), description="/scratch/me/v1 without its duplicates.")
    ws.api.site(out)
    exports = [ws.cli("export", "v1", "--to", format).out.replace("\\", "") for format in ("receipt", "cyclonedx")]
    for shown in (words(out, "index.html"), words(out, "corpus-v1.html"), *exports):
        assert f"{LOCAL_PATH} without its duplicates." in shown


def test_a_release_that_holds_a_row_that_was_taken_down_says_so(ws, out):
    ws.corpus("v1", rows(range(3)))
    released(ws)
    ws.cli("takedown", "--row", "r1", "--reason", "Its author asked.")
    ws.api.site(out)
    assert "It has failed a takedown since its release: v1 holds 1 row" in words(out, "corpus-v1.html")
    assert "takedown since" in words(out, "index.html", "versions")
    assert not re.search(r"row number|\br1\b", "".join(everything(out).values()))


def test_an_empty_workspace_has_a_front_page(ws, out):
    assert ws.api.site(out).pages == ("index.html",)
    assert "no corpus or run yet" in words(out, "index.html")


def test_no_local_path_or_credential_is_shown(ws, out, tmp_path):
    ws.source("books", notice=f"See file://{tmp_path}/books")
    ws.corpus("v1", rows(range(3)), files=str(ws.root / "data/v1.jsonl"), description=f"Built in {tmp_path}/scratch.")
    ws.config("corpus", "v1", params={"out": f"{tmp_path}/private-folder/a"})
    params = {"out": f"{tmp_path}/private-folder/b", "in": [f"{tmp_path}/i", "https://me:hunter2@example.org/a"]}
    ws.config("corpus", "v2", parent="v1", params=params)
    ws.config("corpus", "v3", code=[f"{tmp_path}/build.py"])
    assert ws.api.site(out).pages == ("index.html", "corpus-v1.html", "corpus-v2.html", "source-books.html")
    text = "".join(everything(out).values())
    assert not re.search(f"{tmp_path.parts[-2][:6]}|private-folder|hunter2", text)
    assert LOCAL_PATH in words(out, "index.html", "problems")


def test_params_are_shown_without_their_credentials(ws, out):
    params = {"api_key": "hunter1", "argv": ["--password", "hunter2"], "at": "https://example.org/a?sig=hunter3"}
    ws.config("corpus", "v1", params=params | {"seed": 1})
    ws.config("corpus", "v2", parent="v1", params={"api_key": "hunter4", "seed": 2})
    ws.api.site(out)
    assert "hunter" not in "".join(everything(out).values())
    assert "<secret>" in words(out, "corpus-v1.html", "identity")
    assert "params.seed 1 2" in words(out, "corpus-v2.html", "change")


def test_a_facet_that_holds_the_id_is_left_out(ws, out):
    ws.corpus(
        "v1", [{"meta": {"id": "sealed-row"}, "kind": "poem"}], rows={"id": "meta.id", "facets": ["meta", "kind"]}
    )
    ws.api.site(out)
    assert "poem" in (shown := words(out, "corpus-v1.html")) and "sealed-row" not in shown


@pytest.mark.parametrize(
    "texts",
    [["sealed a", "sealed b", "sealed c"], ["sealed words " * 9] * 3, ["", "", "", "sealed"], ["sealed words"]],
    ids=["distinct", "long", "rare", "alone"],
)
def test_a_facet_that_is_text_is_left_out_though_the_layout_names_none(ws, out, texts):
    values = [{"prompt": text, "kind": "poem"} for text in texts]
    ws.corpus("v1", values, rows={"facets": ["prompt", "kind"]})
    ws.api.site(out)
    assert "poem" in words(out, "corpus-v1.html") and "sealed" not in "".join(everything(out).values())


def test_a_facet_named_as_text_after_the_stamp_is_left_out(ws, out):
    ws.corpus("v1", rows(range(3), answer="sealed"), rows={"text": "text", "facets": ["answer"]})
    ws.config("corpus", "v1", rows={"text": ["text", "answer"], "facets": ["answer"]})
    assert "corpus-v1.html" in ws.api.site(out).pages and "sealed" not in "".join(everything(out).values())


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("/home/me/my data/v1.jsonl", LOCAL_PATH),
        ("made in /home/me/my data/v1 by hand", f"made in {LOCAL_PATH} by hand"),
        ('"/mnt/a b" → "~/b"', f'"{LOCAL_PATH}" → "{LOCAL_PATH}"'),
        (r"see C:\Users\me\a and \\server\share", f"see {LOCAL_PATH} and {LOCAL_PATH}"),
        ("--out=/scratch/me (file:///srv/a)", f"--out={LOCAL_PATH} ({LOCAL_PATH})"),
        ("s3://key:secret@bucket/a/b", "s3://bucket/a/b"),
        (
            f"with hf_{'a' * 30} at https://example.org/a?token=b",
            "with <secret> at https://example.org/a?token=<secret>",
        ),
        *((same, same) for same in ("data/c++/train/a.bin", "data/c#/train/a.bin", "Passwords: none")),
        ("/r/science/me/v1.jsonl, /r/me.d/a", LOCAL_PATH),
        *((same, same) for same in ("/r/science posts", "From /r/AskHistorians/, and /r/a_b.")),
        ("a\u202eb", r"a\u202eb"),
        *((same, same) for same in ("data/a/b.jsonl", "https://example.org/a/b?c=/d/e", "and/or 1 / 2 </b></i>")),
        *((same, same) for same in ("data/*/a/b", "../a/b", "~5/10", "https://example.org/@me/a")),
    ],
)
def test_public_text(text, shown):
    assert public(text) == shown


def test_only_web_addresses_are_links():
    assert is_web("https://example.org/a?b") and is_web("HTTP://example.org")
    others = ["javascript:alert(1)//https://a", " https://a", "data:text/html,a", "//a", "file:///a", "https:a", None]
    assert not any(map(is_web, others))


def test_page_names_are_safe_and_distinct_in_any_case():
    names = ["v1", "V1", "a/b", "a-b", "a b", "a--b", "../a", "é", "e\u0301", "語", "x" * 300, "x" * 301, "\udcff", "K"]
    names += ["k", "\u212a", page_of(Ref("corpus", "V1")).removeprefix("corpus-").removesuffix(".html")]
    pages = [page_of(Ref(kind, name)) for kind in ("corpus", "run") for name in names]
    assert len({page.lower() for page in pages}) == len(pages)
    assert all(PAGE.fullmatch(page) and len(page) < 100 for page in pages)


def test_a_folder_that_it_did_not_make_is_left_alone(ws, out):
    out.mkdir()
    (out / "index.html").write_text("mine")
    with pytest.raises(Refused, match="is not empty"):
        ws.api.site(out)
    with pytest.raises(RegistryError, match="cannot hold the site"):
        ws.api.site(out / "index.html")
    assert everything(out) == {"index.html": "mine"}


def test_a_rebuild_removes_its_own_stale_pages_and_nothing_else(ws, out):
    ws.config("corpus", "old")
    ws.api.site(out)
    for name in ("CNAME", "corpus-mine.html"):
        (out / name).write_text("mine")
    (ws.root / "conf/corpus/old.yaml").unlink()
    ws.api.site(out)
    before = everything(out)
    assert set(before) == {".registry-site", "index.html", "CNAME", "corpus-mine.html"}
    ws.config("corpus", "mine")
    with pytest.raises(Refused, match="a page would replace it"):
        ws.api.site(out)
    assert everything(out) == before


def test_neither_the_list_nor_a_link_leads_out_of_the_folder(ws, out, tmp_path):
    ws.config("corpus", "old")
    ws.api.site(out)
    outside = tmp_path / "index.html"
    outside.write_text("mine")
    (out / "up").symlink_to(tmp_path)
    for name in ("index.html", "corpus-old.html"):
        (out / name).unlink()
        (out / name).symlink_to(outside)
    with (out / ".registry-site").open("a") as marker:
        marker.write(f"../index.html\n{outside}\nup/index.html\nup\n")
    (ws.root / "conf/corpus/old.yaml").unlink()
    ws.api.site(out)
    assert outside.read_text() == "mine" and (out / "up").is_symlink() and not (out / "index.html").is_symlink()


def test_a_linked_marker_claims_nothing(ws, out, tmp_path):
    ws.api.site(tmp_path / "other")
    out.mkdir()
    (out / "index.html").write_text("mine")
    (out / ".registry-site").symlink_to(tmp_path / "other/.registry-site")
    with pytest.raises(Refused):
        ws.api.site(out)


def test_a_folder_with_no_workspace_gets_no_site(tmp_path, out):
    with pytest.raises(RegistryError, match="no workspace"):
        Workspace(tmp_path).site(out)
    assert not out.exists()
