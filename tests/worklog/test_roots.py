import pytest

from foldmem.worklog.paths import normalised, relative
from foldmem.worklog.roots import find_roots

FILES = ["src/cart.py", "src/tax.py", "README.md"]


def under(root, files=FILES):
    return [f"{root}/{name}" for name in files]


@pytest.mark.parametrize(
    "copy",
    ["/home/ben/work/checkout", "/home/ana/shop-fix", "/home/ana/shop/.worktrees/fix", "/tmp/wt", "C:/Users/cy/code"],
)
@pytest.mark.parametrize("is_working_folder", [True, False])
def test_a_folder_that_repeats_the_paths_is_another_copy(copy, is_working_folder):
    folders = ["/home/ana/shop", copy] if is_working_folder else ["/home/ana/shop"]
    assert find_roots([], folders, under("/home/ana/shop") + under(copy)) == {"/home/ana/shop", copy}


def test_a_subfolder_is_no_root_even_in_a_clone_that_was_only_entered_there():
    folders = ["/home/ana/shop", "/home/ana/shop/src", "/home/ben/other/src"]
    paths = under("/home/ana/shop") + under("/home/ben/other", FILES[:2])
    assert find_roots([], folders, paths) == {"/home/ana/shop", "/home/ben/other"}


def test_a_package_that_is_laid_out_like_the_whole_is_no_root():
    paths = under("/srv/shop") + under("/srv/shop/packages/api")
    assert find_roots([], ["/srv/shop", "/srv/shop/packages/api"], paths) == {"/srv/shop"}


def test_the_home_folder_scratch_files_and_other_projects_are_outside():
    ours = under("/home/ana/shop", [*FILES, ".claude/settings.json", "a.txt", "b.txt"])
    others = ["/home/ana/.claude/settings.json", "/home/ana/blog/README.md", "/home/ana/.config/shop/config.toml"]
    others += under("/tmp/try", ["README.md", "a.txt", "b.txt"])
    assert find_roots([], ["/home/ana/shop"], ours + others) == {"/home/ana/shop"}


def test_with_no_known_folder_the_paths_themselves_tell():
    paths = [*under("/home/ana/work/shop"), "/home/ana/.claude/plans/a.md", "/tmp/try.py"]
    assert find_roots([], [], paths) == {"/home/ana/work/shop"}
    named_from_root = [*under("/srv/shop", FILES[:2]), *FILES[:2]]
    assert find_roots([], [], named_from_root) == {"/srv/shop"}
    assert find_roots([], [], ["/home/ana/.zshrc"]) == set()


def test_a_clone_of_the_same_name_needs_no_file_in_common():
    paths = [*under("/home/ana/shop"), "/Users/ben/code/shop/docs/new.md"]
    assert "/Users/ben/code/shop" in find_roots(["/home/ana/shop"], [], paths)


def test_paths_of_windows_are_spelled_like_any_other():
    assert relative("c:\\code\\shop\\src\\..\\cart.py", [normalised("C:\\code\\shop")]) == "cart.py"
    assert relative("/srv/shopping/cart.py", ["/srv/shop"]) == "/srv/shopping/cart.py"
