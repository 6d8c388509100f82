package commit

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// idOf returns the id of an append or, for w, of an overwrite.
func idOf(write byte) string {
	if write == 'w' {
		return strings.Repeat("w", idLength)
	}
	return string(appendMark) + strings.Repeat(string(write), idLength-1)
}

// nameOf spells out "a1", the first file of the write a. A name with a dot is another program's.
func nameOf(short string) string {
	if strings.Contains(short, ".") {
		return short
	}
	return "part-" + short[1:] + "-" + idOf(short[0]) + ".parquet"
}

type listed struct{ dir, short string }

func (f listed) Identity() (path, version string) { return filepath.Join(f.dir, nameOf(f.short)), "v" }

// snapshotOf gives Snapshot one listing after another, and then the last again.
func snapshotOf(t *testing.T, dir string, listings ...string) (string, error) {
	files, err := Snapshot(t.Context(), storage.Local{}, func() (Listing[listed], error) {
		text := listings[0]
		listings = listings[min(1, len(listings)-1):]
		if text == "torn" {
			return Listing[listed]{}, fs.ErrNotExist
		}
		listing := Listing[listed]{Folders: map[string]bool{dir: true}}
		for short := range strings.FieldsSeq(text) {
			listing.Files = append(listing.Files, listed{dir, short})
		}
		slices.SortFunc(listing.Files, func(a, b listed) int { return strings.Compare(pathOf(a), pathOf(b)) })
		return listing, nil
	})
	var names []string
	for _, file := range files {
		names = append(names, file.short)
	}
	slices.Sort(names)
	return strings.Join(names, " "), err
}

// hold leaves a live writer's marker in a folder until the test ends.
func hold(t *testing.T, dir string, journal Journal) {
	marker, err := fileSystem{storage.Local{}}.claim(markerOf(dir))
	must(t, err)
	t.Cleanup(marker.abandon)
	must(t, marker.record(journal))
}

func TestListingsThatRaceWithCommits(t *testing.T) {
	adding := Journal{
		Write:   idOf('b'),
		Added:   []Added{{Path: nameOf("b1")}, {Path: nameOf("b2")}},
		Removed: []Removed{{Path: nameOf("a1")}, {Path: "old.parquet", Version: "v"}, {Path: "new.parquet", Version: "u"}},
	}
	decided := adding
	decided.Decided = true
	for _, c := range []struct {
		name     string
		journal  *Journal
		listings []string
		want     string
	}{
		{"an append ends", nil, []string{"a1 b1", "a1 b1 b2"}, "a1 b1 b2"},
		{"an overwrite passes the first listing", nil, []string{"", "b1", "b1 b2"}, "b1 b2"},
		{"an overwrite is under way", nil, []string{"a1 a2", "a2 b1 b2", "b1 b2"}, "b1 b2"},
		{"appends never stop", nil, []string{"a1", "a1 a2 b1", "a1 a2 b1 b2 c1 x.csv", "a1 a2 b1 b2 c1 c2 d1"}, "a1 a2 b1 b2 x.csv"},
		{"an overwrite takes an unseen file", nil, []string{"a1", "a1 b2", "a1 b2 w1"}, "a1 b2 w1"},
		{"a file goes as it is listed", nil, []string{"torn", "b1"}, "b1"},
		{"undecided", &adding, []string{"a1 b1", "a1 b1 b2"}, "a1"},
		{"decided", &decided, []string{"a1 b1 old.parquet", "a1 b1 b2 old.parquet", "b1 b2 old.parquet"}, "b1 b2"},
		{"a name is used again", &decided, []string{"b1 b2 new.parquet"}, "b1 b2 new.parquet"},
	} {
		dir := t.TempDir()
		if c.journal != nil {
			hold(t, dir, *c.journal)
		}
		if got, err := snapshotOf(t, dir, c.listings...); got != c.want || err != nil {
			t.Errorf("%s: got %q and %v, want %q", c.name, got, err, c.want)
		}
	}
	if _, err := snapshotOf(t, t.TempDir(), "torn"); err == nil {
		t.Error("a file that is always missing passed")
	}
}

// The first listing has half of an append. During the second, an overwrite that waited for it takes the other half.
func TestAnOverwriteIsDecidedDuringTheSecondListing(t *testing.T) {
	dir := t.TempDir()
	marker, err := fileSystem{storage.Local{}}.claim(markerOf(dir))
	must(t, err)
	must(t, marker.record(Journal{
		Write:   idOf('w'),
		Added:   []Added{{Path: nameOf("w2")}},
		Removed: []Removed{{Path: nameOf("a2")}},
	}))
	listings := 0
	files, err := Snapshot(t.Context(), storage.Local{}, func() (Listing[listed], error) {
		listings++
		listing := Listing[listed]{Files: []listed{{dir, "a1"}}, Folders: map[string]bool{dir: true}}
		if listings == 2 {
			must(t, marker.release())
		}
		if listings >= 2 {
			listing.Files = append(listing.Files, listed{dir, "w2"})
		}
		return listing, nil
	})
	if len(files) != 2 || err != nil {
		t.Errorf("got %v and %v", files, err)
	}
}

func TestTheFirstReleasesMarkerIsExplained(t *testing.T) {
	_, err := decode(Marker, []byte(idOf('w')))
	if sqlerr.Class(err) != "CONCURRENT_WRITE" || !strings.Contains(err.Error(), "have "+idOf('w')+" in their names") {
		t.Errorf("got %v", err)
	}
}

func TestRecoveryRemovesOnlyWhatAWriteCould(t *testing.T) {
	decided := func(path, version string) string {
		return fmt.Sprintf(`{"decided":true,"removed":[{"path":%q,"version":%q}]}`+"\n", path, version)
	}
	for text, condition := range map[string]string{
		decided("../mine.parquet", ""):                        "CONCURRENT_WRITE",
		decided("k=link/mine.parquet", ""):                    "CONCURRENT_WRITE",
		`{"write":"x","added":[{"path":"a.parquet"}]}` + "\n": "CONCURRENT_WRITE",
		idOf('a'):                       "CONCURRENT_WRITE",
		decided("a.parquet", "earlier"): "",
		strings.TrimSuffix(decided("a.parquet", ""), "\n"): "",
		"\x00\x00\x00": "",
	} {
		root := t.TempDir()
		dir := filepath.Join(root, "t")
		must(t, os.Mkdir(dir, 0o700))
		must(t, os.Symlink("..", dir+"/k=link"))
		files := []string{root + "/mine.parquet", dir + "/a.parquet"}
		for _, path := range append(files, markerOf(dir)) {
			must(t, os.WriteFile(path, []byte(text), 0o600))
		}
		if err := Recover(storage.Local{}, dir); (err == nil) != (condition == "") || sqlerr.Class(err) != condition {
			t.Errorf("%q: got %v", text, err)
		}
		for _, path := range files {
			if _, err := os.Stat(path); err != nil {
				t.Errorf("%q: %v", text, err)
			}
		}
	}
}

func TestAJournalKeepsAnyBytesOfAPath(t *testing.T) {
	const folder = "k=\xe9 %41?#\n"
	journal := Journal{
		Write:      idOf('b'),
		Added:      []Added{{Path: folder + "/" + nameOf("b1")}},
		Removed:    []Removed{{Path: folder + "/a:b.parquet"}},
		NewFolders: []string{folder},
	}
	dir := t.TempDir()
	hold(t, dir, journal)
	if got, err := (fileSystem{storage.Local{}}).read(markerOf(dir)); err != nil || !reflect.DeepEqual(got, journal) {
		t.Errorf("got %+v, %v", got, err)
	}
}
