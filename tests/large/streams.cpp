// Streams, and MPI from C++. It must print what it prints on the host.
#include <mpi.h>

#include <complex>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <random>
#include <sstream>
#include <vector>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    std::vector<double> values(100000);
    std::mt19937 random(1);
    for (auto &value : values) value = random() % 1000 / 8.0;
    MPI_Allreduce(MPI_IN_PLACE, values.data(), values.size(), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);

    std::ofstream(argv[1]) << std::fixed << std::setprecision(3) << values.back() << " word\n" << std::hex << 255 << '\n';
    std::ifstream file(argv[1]);
    for (std::string line, word; std::getline(file, line);) {
        double number;
        if (std::istringstream(line) >> number >> word) std::cout << std::setw(12) << number << '|' << word << '\n';
        else std::cout << std::quoted(line) << std::endl;
    }
    int typed;
    std::cin >> typed;
    std::cout << std::boolalpha << std::ifstream("/no/such/file").fail() << ' ' << std::complex<double>(typed, 1) / 2.0 << '\n';
    MPI_Finalize();
}
