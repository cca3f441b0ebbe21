-- Invented schools.
DROP TABLE IF EXISTS programmes;
CREATE TABLE programmes (school TEXT, subject TEXT, level TEXT, annual_fee INTEGER, scholarship TEXT, research_group TEXT, deadline TEXT);

INSERT INTO programmes VALUES
    ('Northmoor Institute', 'computing', 'phd', 18000, 'covers the whole fee', 'databases and distributed systems', '2027-03-01'),
    ('Larkfield University', 'computing', 'phd', 26000, 'none', 'computer vision', '2027-02-15'),
    ('Northmoor Institute', 'computing', 'master', 21000, '5000 a year', 'none', '2027-04-01'),
    ('Eastwater College', 'economics', 'master', 12000, 'none', 'none', '2027-05-01'),
    ('Larkfield University', 'economics', 'master', 24000, 'covers half the fee', 'none', '2027-03-15'),
    ('Eastwater College', 'biology', 'phd', 15000, 'covers the whole fee', 'marine ecology', '2027-02-01');
