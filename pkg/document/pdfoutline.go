package document

func outlineOf(sheets []*sheet) []Block {
	var f flow
	for _, s := range sheets {
		for _, l := range s.lines {
			f.add(Block{Kind: l.kind, Text: l.text(), Page: l.page})
		}
	}
	return withoutStruck(f.blocks)
}
