package document

import (
	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

// art is what a page draws besides its text.
type art struct {
	images          []box
	objects, shapes int
	// annotated is set by a stamp, handwriting or an attached file.
	annotated bool
	// rules are the thin level lines, and the marks of a reviewer who struck words out.
	rules []box
	// dots may be the bullets of a list, which browsers draw as shapes.
	dots []box
	// invisible is set when the first text is not drawn, as where a program has recognised a scan.
	invisible, hasText bool
	// fields are the values of a form, and text that was typed onto the page.
	fields []string
}

// placement takes an object's coordinates to the page's.
type placement func(x, y float32) (float32, float32)

func (f *pdfFile) readArt(page requests.Page) (*art, error) {
	a := &art{}
	count, err := f.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: page})
	if err != nil {
		return nil, err
	}
	if err := f.admit(a, count.Count); err != nil {
		return nil, err
	}
	for i := range count.Count {
		object, err := f.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: page, Index: i})
		if err != nil {
			return nil, err
		}
		if err := f.readObject(a, object.PageObject, func(x, y float32) (float32, float32) { return x, y }); err != nil {
			return nil, err
		}
	}
	return a, f.readAnnotations(a, page)
}

// admit counts objects before they are read, since the library keeps a handle on each until its sandbox is dropped.
func (f *pdfFile) admit(a *art, objects int) error {
	if a.objects, f.handles = a.objects+objects, f.handles+objects; a.objects > maxObjects {
		return fail(ErrTooLarge, "a page draws over %d objects", maxObjects)
	}
	return nil
}

func (f *pdfFile) readObject(a *art, object references.FPDF_PAGEOBJECT, place placement) error {
	kind, err := f.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object})
	switch {
	case err != nil:
		return err
	case kind.Type == enums.FPDF_PAGEOBJ_FORM:
		return f.readGroup(a, object, place)
	case kind.Type == enums.FPDF_PAGEOBJ_TEXT && a.hasText:
		return nil
	case kind.Type == enums.FPDF_PAGEOBJ_TEXT:
		mode, err := f.FPDFTextObj_GetTextRenderMode(&requests.FPDFTextObj_GetTextRenderMode{PageObject: object})
		a.hasText, a.invisible = true, err == nil && mode.TextRenderMode == enums.FPDF_TEXTRENDERMODE_INVISIBLE
		return nil
	}
	bounds, err := f.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: object})
	if err != nil {
		return err
	}
	x1, y1 := place(bounds.Left, bounds.Bottom)
	x2, y2 := place(bounds.Right, bounds.Top)
	switch b := (box{float64(min(x1, x2)), float64(min(y1, y2)), float64(max(x1, x2)), float64(max(y1, y2))}); {
	case kind.Type == enums.FPDF_PAGEOBJ_IMAGE:
		a.images = append(a.images, b)
	case b.height() < 2.5 && b.width() > 2*b.height():
		a.rules = append(a.rules, b)
	case b.height() < 8 && b.width() < 8 && b.width() > 2 && b.height() > 2:
		a.dots = append(a.dots, b)
		fallthrough
	default:
		a.shapes++
	}
	return nil
}

func (f *pdfFile) readGroup(a *art, group references.FPDF_PAGEOBJECT, place placement) error {
	matrix, err := f.FPDFPageObj_GetMatrix(&requests.FPDFPageObj_GetMatrix{PageObject: group})
	if err != nil {
		return err
	}
	count, err := f.FPDFFormObj_CountObjects(&requests.FPDFFormObj_CountObjects{PageObject: group})
	if err != nil {
		return err
	}
	if err := f.admit(a, count.Count); err != nil {
		return err
	}
	for i := range uint64(max(count.Count, 0)) {
		object, err := f.FPDFFormObj_GetObject(&requests.FPDFFormObj_GetObject{PageObject: group, Index: i})
		if err != nil {
			return err
		}
		if err := f.readObject(a, object.PageObject, place.through(matrix.Matrix)); err != nil {
			return err
		}
	}
	return nil
}

func (p placement) through(m structs.FPDF_FS_MATRIX) placement {
	return func(x, y float32) (float32, float32) { return p(m.A*x+m.C*y+m.E, m.B*x+m.D*y+m.F) }
}

func (f *pdfFile) readAnnotations(a *art, page requests.Page) error {
	count, err := f.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: page})
	if err != nil {
		return err
	}
	for i := range count.Count {
		found, err := f.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: page, Index: i})
		if err != nil {
			// A list of annotations may have holes.
			continue
		}
		kind, err := f.FPDFAnnot_GetSubtype(&requests.FPDFAnnot_GetSubtype{Annotation: found.Annotation})
		if err != nil {
			return err
		}
		switch kind.Subtype {
		case enums.FPDF_ANNOT_SUBTYPE_WIDGET:
			if value := f.annotationText(found.Annotation, "V"); value != "" {
				a.fields = append(a.fields, f.annotationText(found.Annotation, "T")+": "+value)
			}
		case enums.FPDF_ANNOT_SUBTYPE_STAMP, enums.FPDF_ANNOT_SUBTYPE_INK, enums.FPDF_ANNOT_SUBTYPE_FILEATTACHMENT:
			a.annotated = true
		case enums.FPDF_ANNOT_SUBTYPE_FREETEXT, enums.FPDF_ANNOT_SUBTYPE_TEXT:
			a.fields = append(a.fields, f.annotationText(found.Annotation, "Contents"))
		case enums.FPDF_ANNOT_SUBTYPE_STRIKEOUT:
			a.rules = append(a.rules, f.markedAreas(found.Annotation)...)
		}
		if _, err := f.FPDFPage_CloseAnnot(&requests.FPDFPage_CloseAnnot{Annotation: found.Annotation}); err != nil {
			return err
		}
	}
	return nil
}

// annotationText returns "" for a key that is not there.
func (f *pdfFile) annotationText(annotation references.FPDF_ANNOTATION, key string) string {
	found, err := f.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: annotation, Key: key})
	if err != nil {
		return ""
	}
	return printable(found.Value)
}

func (f *pdfFile) markedAreas(annotation references.FPDF_ANNOTATION) []box {
	var areas []box
	for i := uint64(0); ; i++ {
		found, err := f.FPDFAnnot_GetAttachmentPoints(&requests.FPDFAnnot_GetAttachmentPoints{Annotation: annotation, Index: i})
		if err != nil {
			return areas
		}
		q := found.QuadPoints
		areas = append(areas, box{float64(min(q.X1, q.X2, q.X3)), float64(min(q.Y1, q.Y2, q.Y3)), float64(max(q.X1, q.X2, q.X3)), float64(max(q.Y1, q.Y2, q.Y3))})
	}
}
