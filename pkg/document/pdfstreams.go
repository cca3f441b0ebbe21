package document

import (
	"bytes"
	"compress/flate"
	"context"
	"encoding/binary"
	"hash/adler32"
	"io"
	"regexp"
)

// What one stream of a PDF may unpack to, and all together, pictures aside. A page takes about 30 KB.
const (
	maxStreamBytes  = 64 << 20
	maxStreamsBytes = 1 << 30
)

var (
	packedFirst = regexp.MustCompile(`/Filter\s*\[?\s*/FlateDecode`)
	unneeded    = regexp.MustCompile(`/Subtype\s*/Image|/Type\s*/(?:EmbeddedFile|Metadata)`)
)

// checkStreams unpacks what a PDF has packed. PDFium reads a damaged page as far as it can and says
// nothing, so that half a page would pass for the whole. Only the stream's own checksum shows it.
func checkStreams(ctx context.Context, data []byte) error {
	// A file that anyone may open can still be encrypted, and then only PDFium can unpack it.
	if bytes.Contains(data, []byte("/Encrypt")) {
		return nil
	}
	left := int64(maxStreamsBytes)
	for ctx.Err() == nil {
		before, rest, found := bytes.Cut(data, []byte("stream"))
		if data = rest; !found {
			return nil
		}
		before = bytes.TrimSpace(before[max(0, len(before)-2000):])
		if !bytes.HasSuffix(before, []byte(">>")) {
			continue
		}
		dictionary, packed := before[bytes.LastIndex(before, []byte("obj"))+1:], bytes.TrimLeft(rest, " \r\n")
		if !packedFirst.Match(dictionary) || unneeded.Match(dictionary) || len(packed) < 2 || bytes.HasPrefix(packed, []byte("endstream")) {
			continue
		}
		source, sum := bytes.NewReader(packed[2:]), adler32.New()
		size, err := io.Copy(sum, io.LimitReader(flate.NewReader(source), maxStreamBytes+1))
		if left -= size + 4<<10; size > maxStreamBytes || left < 0 {
			return fail(ErrTooLarge, "a part of it unpacks to over %d MB, or all to over %d MB", maxStreamBytes>>20, maxStreamsBytes>>20)
		}
		data = packed[len(packed)-source.Len():]
		// Some programs leave the checksum out.
		summed := bytes.HasPrefix(data, binary.BigEndian.AppendUint32(nil, sum.Sum32())) || bytes.HasPrefix(bytes.TrimLeft(data, " \r\n"), []byte("endstream"))
		if err != nil || !summed {
			return fail(ErrDamaged, "a part of it cannot be unpacked")
		}
	}
	return ctx.Err()
}
