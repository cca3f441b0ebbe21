package verify

import (
	"context"
	"errors"
	"fmt"

	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/ledger"
)

// addFiles asks only the case's last body, since an amendment keeps the exhibits that it replaces.
func (f *File) addFiles(ctx context.Context, b *bus.Bus, head bus.Entry) error {
	body, err := b.Body(ctx, head)
	if err != nil {
		return err
	}
	f.Files, f.Texts = map[string][]byte{}, map[string]string{}
	for _, item := range body.Evidence {
		if !item.IsFile() {
			continue
		}
		if f.Files[item.Original.Hash], err = b.File(ctx, item); err != nil {
			return fmt.Errorf("the file of the exhibit %s: %w", item.ID, err)
		}
		if f.Format = format; item.Original.TextHash != "" {
			f.Texts[item.Original.TextHash] = item.Text
		}
	}
	return nil
}

// withTexts gives a record the texts that are kept beside its files.
func (v *verifier) withTexts(record ledger.Record) (ledger.Record, error) {
	if record.Case == nil {
		return record, nil
	}
	body, err := record.Case.WithTexts(func(o ledger.Original) ([]byte, error) {
		if text := []byte(v.texts[o.TextHash]); ledger.Hash(text) == o.TextHash {
			return text, nil
		}
		return nil, errors.New("it is missing or has been edited")
	})
	record.Case = &body
	return record, err
}

// checkFiles ties each original to the record that holds its hash.
func (v *verifier) checkFiles(files map[string][]byte) {
	checked := map[string]bool{}
	for n, record := range v.records {
		if record.Case == nil {
			continue
		}
		for _, item := range record.Case.Evidence {
			if hash := item.Original.Hash; item.IsFile() && !checked[hash] {
				if checked[hash] = true; ledger.Hash(files[hash]) != hash {
					v.find(n, "the file of the exhibit %s is missing or has been edited", item.ID)
				}
			}
		}
	}
	if v.Files = len(checked); len(files) > len(checked) {
		v.find(-1, "it holds a file that is no exhibit of the case")
	}
}
