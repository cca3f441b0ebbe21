// Package matrix multiplies float32 matrices on one core, with the CPU's vector instructions.
//
// Each element of a product is summed in the same order wherever its row lies, so a row's
// result does not depend on the rows around it.
package matrix

// Panel is how many columns the kernels handle at once.
const Panel = 16

const (
	// tileRows by Panel sums fill the vector registers.
	tileRows = 6
	// blockDepth rows of a panel stay in the first-level cache, and blockRows by blockDepth of the left side in the second.
	blockDepth = 256
	blockRows  = 48 * tileRows
)

// Dense is a matrix stored by rows. Its zero value is empty.
type Dense struct {
	Rows, Cols int
	stride     int
	data       []float32
}

// Resize gives m a new shape, reusing its memory. The contents are then undefined.
func (m *Dense) Resize(rows, cols int) {
	// An odd number of cache lines a row spreads a column over all of the cache's sets.
	m.Rows, m.Cols, m.stride = rows, cols, (panels(cols)|1)*Panel
	m.data = resized(m.data, rows*m.stride)
}

// Zero gives m a new shape, filled with zeros.
func (m *Dense) Zero(rows, cols int) {
	m.Resize(rows, cols)
	clear(m.data)
}

// Row returns row i, which shares m's memory.
func (m Dense) Row(i int) []float32 { return m.data[i*m.stride:][:m.Cols] }

// Add adds v to the element at (row, col).
func (m *Dense) Add(row, col int, v float32) { m.data[row*m.stride+col] += v }

// View returns the part of m that starts at (row, col), which shares m's memory.
// A view that receives a product must be a whole number of panels wide.
func (m Dense) View(row, col, rows, cols int) Dense {
	return Dense{Rows: rows, Cols: cols, stride: m.stride, data: m.data[row*m.stride+col:]}
}

// Packed is the right side of a product, stored in the order in which the kernels read it:
// panel by panel, and by rows within a panel.
type Packed struct {
	Rows, Cols int
	data       []float32
}

// Resize gives p a new shape, reusing its memory. Every column must then be set.
func (p *Packed) Resize(rows, cols int) {
	p.Rows, p.Cols = rows, cols
	p.data = resized(p.data, panels(cols)*Panel*rows)
	if cols%Panel != 0 {
		clear(p.data[cols/Panel*Panel*rows:])
	}
}

// SetColumn copies values into column j.
func (p *Packed) SetColumn(j int, values []float32) {
	column := p.data[j/Panel*Panel*p.Rows+j%Panel:]
	for i, v := range values[:p.Rows] {
		column[i*Panel] = v
	}
}

// Set makes p a copy of m, which must be a whole number of panels wide.
func (p *Packed) Set(m Dense) {
	p.Resize(m.Rows, m.Cols)
	for i := range m.Rows {
		row := m.Row(i)
		for j := 0; j < m.Cols; j += Panel {
			copy(p.data[j*m.Rows+i*Panel:], row[j:j+Panel])
		}
	}
}

// SetTransposed makes p the transpose of m.
func (p *Packed) SetTransposed(m Dense) {
	p.Resize(m.Cols, m.Rows)
	for i := range m.Rows {
		p.SetColumn(i, m.Row(i))
	}
}

// Columns returns the columns from first, which must start a panel, up to end. They share p's memory.
func (p Packed) Columns(first, end int) Packed {
	return Packed{Rows: p.Rows, Cols: end - first, data: p.data[first*p.Rows:]}
}

// AddProduct adds a times b to m.
func (m Dense) AddProduct(a Dense, b Packed) {
	if a.Cols != b.Rows || m.Rows != a.Rows || m.Cols != b.Cols {
		panic("matrix: the shapes of a product do not match")
	}
	for top := 0; top < a.Rows; top += blockRows {
		bottom := min(top+blockRows, a.Rows)
		for k := 0; k < a.Cols; k += blockDepth {
			depth := min(blockDepth, a.Cols-k)
			for j := 0; j < b.Cols; j += Panel {
				panel := b.data[j*b.Rows+k*Panel:][:depth*Panel]
				for i := top; i < bottom; i += tileRows {
					rows := min(tileRows, bottom-i)
					// Slicing to the exact extent checks the bounds that assembly cannot.
					sums := m.data[i*m.stride+j:][:(rows-1)*m.stride+Panel]
					left := a.data[i*a.stride+k:][:(rows-1)*a.stride+depth]
					addTile(sums, left, panel, m.stride, a.stride, rows)
				}
			}
		}
	}
}

// addTilePortable adds to each of rows rows of sums, Panel wide, the product of that row of left and panel.
func addTilePortable(sums, left, panel []float32, sumsStride, leftStride, rows int) {
	for i := range rows {
		row := left[i*leftStride:][:len(panel)/Panel]
		for j := 0; j < Panel; j += 4 {
			s := (*[4]float32)(sums[i*sumsStride+j:])
			s0, s1, s2, s3 := s[0], s[1], s[2], s[3]
			for k, v := range row {
				p := (*[4]float32)(panel[k*Panel+j:])
				s0, s1, s2, s3 = s0+v*p[0], s1+v*p[1], s2+v*p[2], s3+v*p[3]
			}
			*s = [4]float32{s0, s1, s2, s3}
		}
	}
}

func panels(cols int) int { return (cols + Panel - 1) / Panel }

func resized(data []float32, n int) []float32 {
	if cap(data) < n {
		return make([]float32, n)
	}
	return data[:n]
}
