package reader

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Release is a published model, pinned to one revision and to the checksum of each file.
type Release struct {
	// Name is the model's name on the Hugging Face hub, and Revision a commit there.
	Name, Revision string
	// Multilingual is false for a model that reads only English.
	Multilingual bool
	files        []file
}

type file struct {
	name   string
	size   int64
	sha256 string
}

// Default is the release that reads unless another is named. docs/results.md compares them.
const Default = "cross-encoder/nli-deberta-v3-base"

var releases = []Release{
	{
		Name: "cross-encoder/nli-deberta-v3-base", Revision: "6c749ce3425cd33b46d187e45b92bbf96ee12ec7",
		files: []file{
			{configFile, 1052, "897e756eb59d3183adb505952e7910e7cbc7750a43f3b3747a96b688d2b02a47"},
			{tokenizerFile, 8656624, "5124ef2ead1a10a717703bc436de7f353da76d6340e4587719b42b1693707964"},
			{weightsFile, 737726552, "d8148c6d49e0a7925134294c56326c71fe0ab1dc390e37355e00c7efbb488afa"},
		},
	},
	{
		Name: "cross-encoder/nli-deberta-v3-small", Revision: "fa2804872c3b4bd748f38c0185cc85775361e735",
		files: []file{
			{configFile, 1052, "885d0dceae8fa5c136da9209121ec9eb11160488e840de3bc1f29353674e5712"},
			{tokenizerFile, 8656624, "5124ef2ead1a10a717703bc436de7f353da76d6340e4587719b42b1693707964"},
			{weightsFile, 567605820, "ebc79588dd73ccfb6a3f6078519cfbf512c5305384c5ea1845bc71cd32216e86"},
		},
	},
	{
		Name: "cross-encoder/nli-deberta-v3-large", Revision: "bab4bc7178836f731dcfd18c06ca9def0a137712",
		files: []file{
			{configFile, 1100, "30d88fd93586a85330162d169f68161aecc242e1be23dc41db335c069fbbab8f"},
			{tokenizerFile, 8656624, "5124ef2ead1a10a717703bc436de7f353da76d6340e4587719b42b1693707964"},
			{weightsFile, 1740312740, "01cb91b046c0c88c538c06c6d2a8ab8b11f9b9c5f9c2ef0c8e20c4086710063c"},
		},
	},
	{
		Name: "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", Revision: "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
		files: []file{
			{configFile, 1090, "a6c616d6dabeacf90fd0e776c741d3f0f30a05533ccf0bd3b5b62e94cfaa8d57"},
			{tokenizerFile, 8656646, "05402ffae6dd382a8491b1d29bfc139bec5d332662e86a026f433ce54c25c202"},
			{weightsFile, 368877646, "06d6fd89edd4f97816831626daafbdb0b029cf63bae8edc0bccab1d64e2e7707"},
		},
	},
	{
		Name: "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7", Revision: "b5113eb38ab63efdd7f280f8c144ea8b13f978ce", Multilingual: true,
		files: []file{
			{configFile, 1093, "bc7b85f164a17c1b007d87fb99d3676f4a4d2e6511d2288dd3f5334dc0f34e6b"},
			{tokenizerFile, 16316151, "e23095eb61ba944c7be3a5d3e8ec19e37ce7ced0daa03550bde03e83c21b3f8a"},
			{weightsFile, 557652046, "7c8e29f1115986d032e92b0fbaa0bdef1062a46f658b08705f237c05014a8541"},
		},
	},
}

// Releases lists the models that can be downloaded.
func Releases() []Release { return slices.Clone(releases) }

// Lookup finds a release by its name on the hub, with or without its owner.
func Lookup(name string) (Release, bool) {
	for _, r := range releases {
		if r.Name == name || strings.HasSuffix(r.Name, "/"+name) {
			return r, true
		}
	}
	return Release{}, false
}

// Dir is the folder that holds the release once it is fetched.
func (r Release) Dir() (string, error) {
	// os.UserCacheDir ignores the variable on macOS and Windows.
	cache := os.Getenv("XDG_CACHE_HOME")
	if !filepath.IsAbs(cache) {
		var err error
		if cache, err = os.UserCacheDir(); err != nil {
			return "", fmt.Errorf("no folder to keep the reader in: %w; set XDG_CACHE_HOME to an absolute path", err)
		}
	}
	return filepath.Join(cache, "gavel", "readers", strings.ReplaceAll(r.Name, "/", "--"), r.Revision), nil
}

// Cached reports whether all of the release is in [Release.Dir].
func (r Release) Cached() bool {
	dir, err := r.Dir()
	return err == nil && len(r.files) > 0 && !slices.ContainsFunc(r.files, func(f file) bool { return !f.isIn(dir) })
}

// isIn trusts the size, because a download gets its final name only after its checksum has passed.
func (f file) isIn(dir string) bool { return sizeOf(filepath.Join(dir, f.name)) == f.size }

// sizeOf is 0 for a file that is not there.
func sizeOf(path string) int64 {
	stat, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return stat.Size()
}
