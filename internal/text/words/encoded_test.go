package words

import (
	"encoding/base64"
	"encoding/hex"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestEncodedDataIsToldFromText(t *testing.T) {
	noise := make([]byte, 3000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	plain, png := base64.StdEncoding.EncodeToString(noise), base64.StdEncoding.EncodeToString(append([]byte("\x89PNG\r\n\x1a\n"), noise[:60]...))
	prose := strings.Repeat("The kettle leaks at its base. ", 40)
	for _, text := range []string{
		plain, plain[:64], "Photo: " + plain, `"` + plain + `"`, base64.URLEncoding.EncodeToString(noise), hex.EncodeToString(noise),
		regexp.MustCompile(`.{76}`).ReplaceAllString(plain, "$0\r\n"), base64.StdEncoding.EncodeToString([]byte(prose)),
		"data:image/png;base64," + png, prose + `<img src="data:image/jpeg;name=a.jpg;base64,` + plain[:80] + `">`, prose + png,
		strings.ToValidUTF8(string(noise), "\uFFFD"), "%PDF-1.7\n1 0 obj",
	} {
		if !Encoded(text) {
			t.Errorf("%.80q passes for text", text)
		}
	}
	for _, text := range []string{
		"", prose, strings.Repeat("水壶底部漏水", 100), hex.EncodeToString(noise[:64]), prose + plain[:200], strings.Repeat("x", 5000), strings.Repeat("-", 400),
		"https://example.com/track?token=" + plain[:90], "/srv/cases/2026/refunds/scans/a_very_long_name_of_a_folder/and_of_a_file",
		strings.Repeat("\x1b[31mFAIL\x1b[0m ", 20), "Caf\uFFFD receipt",
	} {
		if Encoded(text) {
			t.Errorf("%.80q is taken for encoded data", text)
		}
	}
}
